package metrics

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

// textOp applies an operation that keeps plain text plain.
func textOp(op Op, x *Expr, text string, n int) *Expr {
	return New(Expr{Op: op, Type: x.Type, Args: []*Expr{x}, Text: text, N: n})
}

// Length counts the code points of the text x.
func Length(x *Expr) *Expr { return Apply(OpLength, IntegerType(10), x) }

// Substring is length code points of the text x, from start, counted from 1.
func Substring(x *Expr, start, length int) *Expr {
	return Apply(OpSubstring, x.Type, x, Int(int64(start)), Int(int64(length)))
}

func concat(parts ...*Expr) *Expr {
	t := plainText
	for _, part := range parts {
		t.Plain = t.Plain && part.Type.Plain
	}
	return Apply(OpConcat, t, parts...)
}

func splitPart(x *Expr, separator string, n int) *Expr { return textOp(OpSplitPart, x, separator, n) }

func trim(x *Expr) *Expr { return textOp(OpTrimLeft, textOp(OpTrimRight, x, " ", 0), " ", 0) }

var shapeOfByte = func() (shapes [256]byte) {
	for b := range shapes {
		shapes[b] = byte(b)
	}
	for shape, span := range map[byte]string{'A': "AZ", 'a': "az", '9': "09"} {
		for b := span[0]; b <= span[1]; b++ {
			shapes[b] = shape
		}
	}
	return shapes
}()

// AppendShape appends the OpShape of a text.
func AppendShape(shape []byte, text string) []byte {
	for i := range len(text) {
		shape = append(shape, shapeOfByte[text[i]])
	}
	return shape
}

// Match is true where the regular expression is found in the text x.
func Match(x *Expr, pattern string) *Expr {
	return New(Expr{Op: OpMatch, Type: BooleanType, Args: []*Expr{x}, Text: pattern})
}

func checkPattern(pattern string) error {
	_, err := syntax.Parse(pattern, syntax.Perl)
	if problem, ok := errors.AsType[*syntax.Error](err); ok {
		return fmt.Errorf("%s in `%s`; patterns are RE2, which has no look-arounds or back-references", problem.Code, problem.Expr)
	}
	return err
}

// Like is SQL's LIKE, with no escape character unless one is given.
func Like(x *Expr, pattern, escape string) (*Expr, error) {
	x, err := AsText(x)
	if err != nil {
		return nil, err
	}
	if len([]rune(escape)) > 1 {
		return nil, fmt.Errorf("the escape '%s' must be one character", escape)
	}
	var regex strings.Builder
	escaped := false
	for _, r := range pattern {
		switch c := string(r); {
		case !escaped && c == escape:
			escaped = true
		case !escaped && c == "%":
			regex.WriteString(".*")
		case !escaped && c == "_":
			regex.WriteString(".")
		default:
			escaped = false
			regex.WriteString(regexp.QuoteMeta(c))
		}
	}
	if escaped {
		return nil, fmt.Errorf("the pattern '%s' ends with its escape character", pattern)
	}
	return Match(x, "(?s)^"+regex.String()+"$"), nil
}

// digitsOf gives the significant digits and the decimals of text that is a number.
func digitsOf(x *Expr) (precision, scale *Expr) {
	if !x.Type.Plain {
		x = trim(x)
	}
	x = textOp(OpUpperASCII, x, "", 0)
	mantissa := splitPart(x, "E", 1)
	exponent := Apply(OpCoalesce, finiteFloat, Apply(OpNumber, finiteFloat, splitPart(x, "E", 2)), Real(0))
	whole := splitPart(mantissa, ".", 1)
	upToLastDigit := textOp(OpTrimRight, concat(whole, splitPart(mantissa, ".", 2)), "0", 0)
	significant := Double(Length(textOp(OpTrimLeft, upToLastDigit, "+-0", 0)))
	// The power of ten of the last significant digit: 2 in 100, and −1 in 1.50.
	last := Calc(OpAdd, exponent, Calc(OpSub, Length(whole), Length(upToLastDigit)))
	last = Apply(last.Op, finiteFloat, last.Args...)
	zero := Real(0)
	isZero, hasDecimals := Test(OpEq, significant, zero), Test(OpLt, last, zero)
	precision = Apply(OpCase, finiteFloat, isZero, Real(1), hasDecimals, significant, Apply(OpAdd, finiteFloat, significant, last))
	scale = If(And(Not(isZero), hasDecimals), Abs(last), zero)
	return precision, scale
}
