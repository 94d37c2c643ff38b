package checkita

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics/dateformat"
)

// DefaultDateFormat is the one that Assay gives ${reference_date}.
const DefaultDateFormat = "yyyy-MM-dd"

const referenceDate = "referenceDate"

// unset matches a substitution that has no value yet. It stands between two of the characters
// that Unicode keeps for a program's own use, so that it survives quoting and parsing.
var unset = regexp.MustCompile("\ufdd0([\\w.-]+)\ufdd1")

func (t *translation) outside(name string, optional bool) (string, bool) {
	if value, given := t.Vars[name]; given {
		return value, true
	}
	marked := "\ufdd0" + name + "\ufdd1"
	return marked, unset.FindString(marked) == marked && (!optional || name == referenceDate)
}

func (t *translation) checkDateFormat() error {
	t.DateFormat = cmp.Or(t.DateFormat, DefaultDateFormat)
	if _, err := dateformat.Parse(t.DateFormat); err != nil {
		return fmt.Errorf("the date format: %w", err)
	}
	return nil
}

// shown writes unset substitutions as the file did, for people to read.
func shown(text string) string { return unset.ReplaceAllString(text, "$${$1}") }

// needValue fails if the text has an unset substitution, as it stands where Assay takes no variable.
func (e *entry) needValue(key, text string) {
	if found := unset.FindStringSubmatch(text); found != nil {
		e.fail(key, "${%s} cannot stay a variable in %s; import with --var %[1]s=VALUE", found[1], key)
	}
}

// template writes a text for a key in which Assay fills in variables.
func (e *entry) template(key, text string) string {
	if _, after, found := strings.Cut(text, "$\ufdd0"); found { // Assay would read that $ as an escape
		e.needValue(key, "\ufdd0"+after)
	}
	return unset.ReplaceAllStringFunc(syntax.Escape(text), func(marked string) string {
		name := unset.FindStringSubmatch(marked)[1]
		if e.t.variables[name] = true; name != referenceDate {
			return "${" + name + "}"
		}
		return referenceIn(e.t.DateFormat)
	})
}

// referenceIn takes the format's quoted text out of the variable, which may itself stand in quotes.
func referenceIn(format string) string {
	if format == DefaultDateFormat {
		return "${" + syntax.ReferenceDate + "}"
	}
	parts := strings.Split(format, "'")
	for i := 0; i < len(parts); i += 2 {
		if strings.ContainsAny(parts[i], "yMdHmsSZX") {
			parts[i] = "${" + syntax.ReferenceTime + " | " + parts[i] + "}"
		}
	}
	return strings.Join(parts, "")
}
