// Package spelling matches the names that people type against the known ones, and suggests
// the nearest when none fits.
package spelling

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
)

// Fold reduces a function or parameter name to what matters: not case, not underscores.
func Fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// Find returns the positions of the known names that name can mean: the exact match if there
// is one or if name was quoted, else all that differ only in case.
func Find(name string, quoted bool, known []string) []int {
	if i := slices.Index(known, name); i >= 0 {
		return []int{i}
	}
	var matches []int
	for i, candidate := range known {
		if !quoted && strings.EqualFold(candidate, name) {
			matches = append(matches, i)
		}
	}
	return matches
}

// Hint returns the end of a message about an unknown name: the nearest known name or,
// when none is near, the choices if they are few.
func Hint(name string, known []string) string {
	const longestCompared, mostListed = 200, 12
	name = Fold(name)
	best, bestDistance := "", len(name)/3+2
	for _, candidate := range known {
		folded := Fold(candidate)
		if len(name) > longestCompared || len(folded) > longestCompared {
			continue
		}
		distance := levenshtein.ComputeDistance(name, folded)
		if distance >= max(len(name), len(folded)) {
			continue
		}
		if min(len(name), len(folded)) >= 3 && (strings.Contains(folded, name) || strings.Contains(name, folded)) {
			distance = min(distance, 2)
		}
		if distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("; did you mean %q?", best)
	case len(known) > 0 && len(known) <= mostListed:
		return "; choose from " + strings.Join(known, ", ")
	}
	return ""
}

// Fits reports whether a name fits a pattern, in any case. * stands for any text, and ? for one character.
func Fits(name, pattern string) bool {
	compiled, known := patterns.Load(pattern)
	if !known {
		compiled = regexp.MustCompile("(?is)^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?"))) + "$")
		patterns.Store(pattern, compiled)
	}
	return compiled.(*regexp.Regexp).MatchString(name)
}

// patterns holds those that were compiled, as each is tried on many names.
var patterns sync.Map
