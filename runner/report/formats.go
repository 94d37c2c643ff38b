package report

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// Format writes the results of any number of jobs as one document.
type Format func(io.Writer, []*result.Job) error

// Formats has each by the ending of its files.
var Formats = map[string]Format{"html": HTML, "xlsx": Excel, "json": jsonObjects, "xml": JUnit, "md": Markdown, "csv": CSV}

// FormatOf picks a file's format by its ending.
func FormatOf(path string) (Format, error) {
	if format, ok := Formats[strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))]; ok {
		return format, nil
	}
	return nil, fmt.Errorf("%s must end in one of .%s", path, strings.Join(slices.Sorted(maps.Keys(Formats)), ", ."))
}

func jsonObjects(w io.Writer, jobs []*result.Job) error {
	return errors.Join(metrics.Map(jobs, func(j *result.Job) error { return JSON(w, j) })...)
}

// CSV writes a row for each verdict, metric, statistic and compared cell.
func CSV(w io.Writer, jobs []*result.Job) error {
	rows := [][]string{{"job", "reference_time", "kind", "source", "id", "segment", "status", "value", "expected", "message"}}
	for _, j := range jobs {
		add := func(kind, source, id string, segment result.Segment, status result.Status, value metrics.Value, expected, message string) {
			rows = append(rows, []string{
				inert(j.Job), j.ReferenceTime.Format(time.RFC3339), kind, inert(source), inert(id), inert(segment.String()),
				string(status), csvCell(value), inert(expected), inert(message),
			})
		}
		for _, c := range withErrors(j) {
			add("check", c.Source, c.ID, c.Segment, c.Status, c.Value, c.Expected, c.Message)
		}
		for _, m := range shownMetrics(j) {
			add("metric", m.Source, m.ID, m.Segment, "", m.Value, "", skippedNote(m))
		}
		for _, p := range j.Profiles {
			add("profile", p.Source, "rows", nil, "", metrics.IntValue(p.Rows), "", strings.Join(p.Notes, "; "))
			column := func(name string) result.Segment {
				return result.Segment{{Name: "column", Value: metrics.TextValue(name)}}
			}
			for _, c := range p.Columns {
				for _, s := range statistics(p, &c) {
					add("profile", p.Source, s.Name, column(c.Name), "", s.Value, "", map[bool]string{true: "approximate"}[s.Estimate])
				}
			}
			for _, alert := range p.Alerts {
				add("alert", p.Source, alert.Kind, column(alert.Column), "", metrics.Value{}, "", alert.Message)
			}
			for _, d := range p.Drift {
				add("drift", p.Source, "drift", column(d.Column), "", metrics.FloatValue(d.Score), "", d.Reason)
			}
		}
		for _, comparison := range j.Comparisons {
			for _, c := range comparison.Cells {
				add("comparison", comparison.ID, c.Metric, c.Segment, c.Status, c.Candidate, csvCell(c.Baseline), c.Message)
			}
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// withErrors lists the verdicts, and one more for each error that none of them reports.
func withErrors(j *result.Job) []result.Check {
	all := slices.Clone(j.Verdicts())
	reported := (&result.Job{Checks: all}).Problems()
	for _, problem := range j.Problems() {
		if !slices.ContainsFunc(reported, func(p result.Problem) bool { return p.Message == problem.Message }) {
			all = append(all, result.Check{ID: strings.Join(append(problem.Stopped, j.Job)[:1], ""), Status: result.Error, Message: problem.Message})
		}
	}
	return sortedChecks(all)
}

type junitSuite struct {
	Name      string      `xml:"name,attr"`
	Tests     int         `xml:"tests,attr"`
	Failures  int         `xml:"failures,attr"`
	Errors    int         `xml:"errors,attr"`
	Skipped   int         `xml:"skipped,attr"`
	Time      string      `xml:"time,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string `xml:"name,attr"`
	Class   string `xml:"classname,attr"`
	Outcome *junitOutcome
	Output  string `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	XMLName xml.Name
	Message string `xml:"message,attr"`
}

// JUnit writes a test case for each verdict. A warning passes, with its message as output.
func JUnit(w io.Writer, jobs []*result.Job) error {
	suites := metrics.Map(jobs, func(j *result.Job) junitSuite {
		all := &result.Job{Checks: withErrors(j)}
		return junitSuite{
			j.Job, len(all.Checks), all.Count(result.Fail), all.Count(result.Error), all.Count(result.Skip),
			fmt.Sprintf("%.3f", j.Seconds), j.ReferenceTime.Format("2006-01-02T15:04:05"),
			metrics.Map(all.Checks, func(c result.Check) junitCase {
				test := junitCase{Name: Printable(withSegment(scoped(c.ID, c.Where), c.Segment)), Class: Printable(strings.TrimSuffix(j.Job+"."+c.Source, "."))}
				if element, ok := map[result.Status]string{result.Fail: "failure", result.Error: "error", result.Skip: "skipped"}[c.Status]; ok {
					test.Outcome = &junitOutcome{xml.Name{Local: element}, Printable(c.Message)}
				} else if c.Status == result.Warn {
					test.Output = "warning: " + Printable(c.Message)
				}
				return test
			}),
		}
	})
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}{Suites: suites}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, document)
	}
	return err
}

func withSegment(name string, segment result.Segment) string {
	if len(segment) == 0 {
		return name
	}
	return name + " [" + segment.String() + "]"
}

// Attention lists what failed, warned or could not be run, the worst first, each on one line.
func Attention(j *result.Job) (lines []string) {
	line := func(status result.Status, text string) {
		const longest = 400
		if runes := []rune(Printable(text)); len(runes) > longest {
			text = string(runes[:longest]) + "…"
		}
		lines = append(lines, strings.ToUpper(string(status))+"  "+Printable(text))
	}
	for _, problem := range j.Problems() {
		if len(problem.Stopped) == 1 {
			problem.Message = problem.Stopped[0] + ": " + problem.Message
		}
		line(result.Error, problem.Message)
	}
	for _, c := range sortedChecks(j.Verdicts()) {
		name := c.Source
		if c.ID != c.Expect {
			name = strings.TrimSpace(name + " " + c.ID)
		}
		if c.Status == result.Fail || c.Status == result.Warn {
			line(c.Status, strings.TrimPrefix(withSegment(name, c.Segment)+": "+c.Message, ": "))
		}
	}
	return lines
}
