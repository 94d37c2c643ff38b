//go:build cgo

package duckdb

import (
	"unicode/utf8"
)

// editDistance is the Levenshtein distance in code points if that is at most the bound, and a larger
// number otherwise. It reuses the scratch space.
func editDistance(a, b string, bound int, scratch *[]int) int {
	if isASCII(a) && isASCII(b) {
		return bandedDistance([]byte(a), []byte(b), bound, scratch)
	}
	return bandedDistance([]rune(a), []rune(b), bound, scratch)
}

func isASCII(s string) bool {
	var all byte
	for i := range len(s) {
		all |= s[i]
	}
	return all < utf8.RuneSelf
}

// bandedDistance fills in only the cells within the bound of the diagonal, as no others can matter.
func bandedDistance[T byte | rune](a, b []T, bound int, scratch *[]int) int {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a)-len(b) > bound || len(b)-len(a) > bound {
		return bound + 1
	}
	row := (*scratch)[:0]
	for j := range len(b) + 1 {
		row = append(row, j)
	}
	*scratch = row
	for i, x := range a {
		first := max(i-bound, 0)
		diagonal, least := row[first], i+1
		row[first] = i + 1
		for j := first; j < len(b) && j-i <= bound; j++ {
			if x != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
			least = min(least, row[j+1])
		}
		if least > bound {
			return bound + 1
		}
	}
	return row[len(b)]
}
