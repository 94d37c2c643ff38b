package hocon

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/assay-dq/assay/metrics"
)

func onlyHome(name string, _ bool) (string, bool) { return "/home", name == "HOME" }

func show(v *Value) string {
	switch v.Kind {
	case Text:
		return "<" + v.Text + ">"
	case List:
		return "[" + strings.Join(metrics.Map(v.Items, show), "") + "]"
	case Object:
		return "{" + strings.Join(metrics.Map(v.Keys, func(key string) string { return key + show(v.Fields[key]) }), "") + "}"
	}
	return "~"
}

var readable = map[string]string{
	"":                                     "{}",
	`{"a": [1, true, null, "\u00e9\n"], }`: "{a[<1><true>~<é\n>]}",
	"\ufeffa = 1\r\nb : 2 # c\r\nc { d: 3 } // e":  "{a<1>b<2>c{d<3>}}",
	"a: [\n 1\n 2\n , 3,\n]\nb\n=\n-1.5e+3":        "{a[<1><2><3>]b<-1.5e+3>}",
	`a = x  y "z" /u/v//w`:                         "{a<x  y z /u/v>}",
	`a = "# //", b = "null", c = null x`:           "{a<# //>b<null>c<null x>}",
	"a = \"\"\"^\\d\"x\r\n${b}\"\"\"\"":            "{a<^\\d\"x\n${b}\">}",
	`a.b."c.d" = 1, a.e = 2, f g = 3`:              "{a{b{c.d<1>}e<2>}f g<3>}",
	"a {x: 1, y: 2}\na {x: 3}\nb {x: 1}\nb = 2":    "{a{x<3>y<2>}b<2>}",
	"a {x: 1}\na = null\na {y: 2}":                 "{a{y<2>}}",
	`a = ${b}"_n" ${c.d}, b = x, c {d: y}`:         "{a<x_n y>b<x>c{d<y>}}",
	`a = 1, b = ${a}, a = 2`:                       "{a<2>b<2>}",
	`a = x, a = ${a}y, a = ${a}z`:                  "{a<xyz>}",
	`a += 1, a += 2, b {c: [1]}, b {c += 2}`:       "{a[<1><2>]b{c[<1><2>]}}",
	`a = [1] [2], b = ${a} [3] ${a}`:               "{a[<1><2>]b[<1><2><3><1><2>]}",
	`a {x: 1, y: 1}, b = ${a} {y: 2, z: ${b.x}}`:   "{a{x<1>y<1>}b{x<1>y<2>z<1>}}",
	`a {x: 1}, a = ${a} {y: 2}, b = ${a} ${a}`:     "{a{x<1>y<2>}b{x<1>y<2>}}",
	`a {x: 1, y: ${a.x}}, b = [${a} {x: 2}]`:       "{a{x<1>y<1>}b[{x<2>y<1>}]}",
	`a {x: ${b.y}, y: 1}, b {x: ${a.y}, y: 2}`:     "{a{x<2>y<1>}b{x<1>y<2>}}",
	`a = 1, a = ${?no}, b = ${?no}, c = [${?no}]`:  "{a<1>c[]}",
	`a = x${?no}y, b = ${HOME}/d, HOME = ${HOME}x`: "{a<xy>b</homex/d>HOME</homex>}",
	`a = ${no}, a = 1`:                             "{a<1>}",
}

func TestReading(t *testing.T) {
	for text, want := range readable {
		if v, err := Parse("f", text, onlyHome); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := show(v); got != want {
			t.Errorf("%q is %s, not %s", text, got, want)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	doubling := "a0 = [xxxxxxxx]"
	for i := range 60 {
		doubling += fmt.Sprintf(", a%d = [${a%d}, ${a%[2]d}]", i+1, i)
	}
	for text, want := range map[string]string{
		"a {\n b: [\n 1 }":              "f:3: a comma or a new line is expected, not '}'",
		"x: 1\na {\n b: 1\n":            "f:2: the bracket that opens here has no closing }",
		"a: 1\n}":                       "f:2: a key is expected",
		"a: [1,,2]":                     "f:1: a value is expected, not ','",
		"a: 1 b: 2":                     "f:1: a comma or a new line is expected, not ':'",
		"a: 1\nb":                       "f:2: a key needs a : or =",
		"a: \"x\nb: 1":                  "f:1: a quote is not closed",
		"a: \"\"\"\n\"\"\"\nb: \"\\d\"": "f:3: a text has an escape that is not allowed",
		`a: """x`:                       `f:1: the """ that opens here is not closed`,
		"a: ${b}\nb: ${a}":              "f:2: ${a} depends on itself",
		"a { b: ${a} }":                 "f:1: ${a} depends on itself",
		"\na: ${b}":                     "f:2: ${b} is not set",
		"a: [1] x":                      "f:1: values of different kinds are joined",
		"a: {} x":                       "f:1: an object is joined with a text",
		"a: 1\nb: \"caf\xe9\"":          "f:2: the text is not UTF-8",
		`include url("http://h/x")`:     "f:1: only a file can be included",
		`include "absent"`:              "f:1: there is no file absent.conf",
		"a:" + strings.Repeat("[", 99):  "nested more than 64 deep",
		doubling:                        "substitutions make the job larger than 16 MB",
		strings.Repeat(" ", MaxSize+1):  "f: the job is larger than 1 MB",
	} {
		if _, err := Parse("f", text, onlyHome); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestIncludes(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"job.conf": "top = t\nin { include required(file(\"parts/a.conf\")) }\n\nafter = ${in.y}", "parts/a.conf": "include \"b\"\ny = ${x}${top}",
		"parts/b.conf": "\n{ x = 1 }", "loop.conf": `include "loop.conf"`,
	} {
		if os.MkdirAll(filepath.Dir(name), 0o700) != nil || os.WriteFile(name, []byte(text), 0o600) != nil {
			t.Fatal("cannot write ", name)
		}
	}
	v, err := Load("job.conf", onlyHome)
	if err != nil || show(v) != "{top<t>in{x<1>y<1t>}after<1t>}" {
		t.Fatal(v, err)
	}
	if x, after := v.Fields["in"].Fields["x"].Place, v.Fields["after"].Place; filepath.Base(x.File) != "b.conf" || x.Line != 2 || after.Line != 4 {
		t.Errorf("x is at %v, and after at %v", x, after)
	}
	if _, err := Load("loop.conf", onlyHome); err == nil || !strings.Contains(err.Error(), "nested") {
		t.Errorf("a file that includes itself: %v", err)
	}
}

func plain(v *Value) any {
	switch v.Kind {
	case Text:
		return v.Text
	case List:
		return append([]any{}, metrics.Map(v.Items, plain)...)
	case Object:
		fields := map[string]any{}
		for key, field := range v.Fields {
			fields[key] = plain(field)
		}
		return fields
	}
	return nil
}

// Any text gives a value or an error with its place, and a value reads the same again as JSON.
func FuzzParse(f *testing.F) {
	for text := range readable {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "include") {
			return
		}
		v, err := Parse("f", text, onlyHome)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "f:") || strings.HasPrefix(err.Error(), "f: ") {
				t.Fatalf("no line in: %v", err)
			}
			return
		}
		written, _ := json.Marshal(plain(v))
		again, err := Parse("f", string(written), onlyHome)
		if err != nil && !strings.Contains(err.Error(), "nested") || err == nil && !reflect.DeepEqual(plain(v), plain(again)) {
			t.Fatalf("%s reads back differently: %v", written, err)
		}
	})
}
