// Package checks judges values. It compiles a job's metrics and checks into requests for
// measure, evaluates formulas over the answers, and gives a verdict for each segment.
package checks

import (
	"errors"
	"fmt"
	"strings"

	"github.com/assay-dq/assay/compiler/bind"
	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/metrics"
)

// Place is where something was written.
type Place struct {
	File string
	Line int
	// Keys has the line of each of its keys.
	Keys map[string]int
}

// At returns the place of one of its keys.
func (p Place) At(key string) Place {
	if line, ok := p.Keys[key]; ok {
		p.Line = line
	}
	return p
}

// Wrap puts the place before each line of an error.
func (p Place) Wrap(err error) error {
	if err == nil || p.File == "" {
		return err
	}
	prefix := p.File + ": "
	if p.Line > 0 {
		prefix = fmt.Sprintf("%s:%d: ", p.File, p.Line)
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok { // only a list at the top is split
		return errors.Join(metrics.Map(joined.Unwrap(), p.Wrap)...)
	}
	if _, ok := err.(placed); ok { //nolint:errorlint // the cause of a dependency keeps its own place
		return err
	}
	return placed{prefix, err}
}

// WrapKey places an error at one of its keys, and names the key.
func (p Place) WrapKey(key string, err error) error {
	if _, ok := errors.AsType[placed](err); err == nil || ok {
		return err
	}
	return p.At(key).Errorf("%s: %w", key, err)
}

// Errorf returns an error at the place.
func (p Place) Errorf(format string, args ...any) error { return p.Wrap(fmt.Errorf(format, args...)) }

type placed struct {
	prefix string
	error
}

func (p placed) Error() string { return p.prefix + p.error.Error() }

func (p placed) Unwrap() error { return p.error }

// Problems lists the separate messages of an error, once each and on one line each.
func Problems(err error) (messages []string) {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error }) // only a list at the top is split
	if !ok {
		return []string{strings.Join(strings.FieldsFunc(err.Error(), func(r rune) bool { return r == '\n' }), "; ")}
	}
	seen := map[string]bool{}
	for _, part := range joined.Unwrap() {
		for _, message := range Problems(part) {
			if !seen[message] {
				seen[message], messages = true, append(messages, message)
			}
		}
	}
	return messages
}

// Message is an error as the text of a result, with a line for each problem.
func Message(err error) string { return strings.Join(Problems(err), "\n") }

// Scope is what a metric and a check have in common. Where and By apply to the calls written in it.
type Scope struct {
	Where       string         `toml:"where"`
	By          []string       `toml:"by"`
	Description string         `toml:"description"`
	Metadata    map[string]any `toml:"metadata"`
	Place       Place
}

// Metric is a named metric.
type Metric struct {
	Name  string
	Value string `toml:"value,short,required"`
	Scope
}

// Check is a condition on metrics.
type Check struct {
	// ID defaults to Expect.
	ID           string `toml:"id"`
	Expect       string `toml:"expect,short,required"`
	WarnUnless   string `toml:"warn_unless"`
	Value        string `toml:"value"`
	Severity     string `toml:"severity" choices:"fail,warn"`
	AllowSkipped bool   `toml:"allow_skipped"`
	Failing      string `toml:"failing" choices:"counted,uncounted"`
	Vanished     string `toml:"vanished" choices:"judge,ignore"`
	Scope
	// Refused, if set, is why a check that another tool defines cannot be run. It is that check's verdict.
	Refused error
	// Comment is printed above it when its job is written.
	Comment string
}

// DefaultSamples is how many rows are shown of a failed check, or of each kind of difference.
const DefaultSamples = 5

// Source is a source with its metrics and checks.
type Source struct {
	Name    string
	Metrics []*Metric
	Checks  []*Check
	// Expressions are checks if they are conditions, and otherwise metrics named by their text.
	Expressions []*Check
	// Selected says that its metrics and checks are to be run. Otherwise they only serve others'.
	Selected    bool
	MaxSegments int
	Samples     int
	// Optional, if set, names the group of sources among which each metric and check need fit only one.
	// In the others, those that use a missing column are left out.
	Optional string
	// Open connects to it. Each call gives the same answer.
	Open func() (*bind.Source, *measure.Session, error)
}
