package report

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/xuri/excelize/v2"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/metrics"
)

const hostile = "=SUM(1,2)<script>document.title='hacked'</script>]]> @channel `|\x1b[31m\r\nBcc: x"

// everywhere has the text in every place that users' text can reach.
func everywhere(text string) []*result.Job {
	v := metrics.TextValue(text)
	row := result.Segment{{Name: text, Value: v}}
	pair := result.Pair{ID: text, Baseline: text, Candidate: text, Status: result.Fail, Message: text, Notes: []string{text}}
	big, _ := metrics.NumberValue("9007199254740993")
	counted := []result.Counted{{Value: v, Count: 1}}
	profile := &result.Profile{
		Source: text, Rows: 1, Notes: []string{text}, Alerts: []result.Alert{{Kind: "constant", Column: text, Message: text}}, SampleRows: []result.Segment{row},
		Columns:      []result.Column{{Name: text, NativeType: text, Note: text, TopValues: counted, Texts: &result.Texts{Shapes: counted}}},
		Correlations: []result.Correlation{{Method: "pearson", Columns: []string{text}, Values: [][]metrics.Value{{metrics.FloatValue(1)}}}},
		Drift:        []result.Drift{{Column: text, Score: 1, Reason: text}},
	}
	return []*result.Job{{
		Profiles: []*result.Profile{profile, profile},
		Job:      text, Status: result.Fail, Notes: []result.Note{{Source: text, Message: text}}, Queries: []result.Query{{SQL: text, Source: text}},
		Checks: []result.Check{{
			Source: text, ID: text, Segment: row, Status: result.Fail, Message: text, Value: v, Expected: text, Details: []string{text},
			Description: text, FailingRows: []result.Segment{row}, SQL: []string{text},
		}},
		Metrics:     []result.Metric{{ID: "big", Value: big}, {ID: "small", Value: metrics.IntValue(7)}},
		Comparisons: []result.Comparison{{Pair: pair, Dimensions: [][]string{{text}}, Cells: []result.Compared{{Metric: text, Segment: row, Status: result.Fail}}}},
	}}
}

func render(t *testing.T, format Format, jobs []*result.Job) *bytes.Buffer {
	t.Helper()
	var out bytes.Buffer
	if err := format(&out, jobs); err != nil {
		t.Fatal(err)
	}
	return &out
}

func TestUsersTextStaysText(t *testing.T) {
	jobs := everywhere(hostile)
	var terminal bytes.Buffer
	if err := errors.Join(Terminal{}.Text(&terminal, jobs[0]), Terminal{}.Profiles(&terminal, jobs[0])); err != nil || strings.ContainsAny(terminal.String(), "\x1b\r") || strings.Contains(terminal.String(), "\nBcc") {
		t.Errorf("the terminal gets %q (%v)", terminal.String(), err)
	}

	var junit struct {
		Cases []struct {
			Name string `xml:"name,attr"`
		} `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal(render(t, JUnit, jobs).Bytes(), &junit); err != nil || len(junit.Cases) != 2 || !strings.HasPrefix(junit.Cases[0].Name, Printable(hostile)) {
		t.Errorf("JUnit has %v (%v)", junit, err)
	}

	rows, err := csv.NewReader(render(t, CSV, jobs)).ReadAll()
	if err != nil || slices.ContainsFunc(slices.Concat(rows...), func(cell string) bool { return strings.HasPrefix(cell, "=") }) {
		t.Errorf("the CSV has %q (%v)", rows, err)
	}

	for line := range strings.Lines(render(t, Markdown, jobs).String()) {
		for i, outside := range strings.Split(line, "``") {
			if i%2 == 0 && strings.ContainsAny(outside, "@=\x1b") {
				t.Errorf("Markdown has text outside a code span: %s", line)
			}
		}
	}
}

func TestWorkbook(t *testing.T) {
	book, err := excelize.OpenReader(render(t, Excel, everywhere(hostile)))
	if err != nil {
		t.Fatal(err)
	}
	formula, _ := book.GetCellFormula("Checks", "B2")
	text, _ := book.GetCellValue("Checks", "B2")
	big, _ := book.GetCellValue("Metrics", "B2")
	small, _ := book.GetCellType("Metrics", "B3")
	panes, _ := book.GetPanes("Checks")
	if formula != "" || text != Printable(hostile) || big != "9007199254740993" || small != excelize.CellTypeUnset || !panes.Freeze || !slices.Contains(book.GetSheetList(), "Top values") {
		t.Errorf("got %q, %q, %q, %v, %v in %q", formula, text, big, small, panes, book.GetSheetList())
	}
}

func TestAFileIsWrittenWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "r.json")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := Create(path)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = file.WriteString("half")
	_ = file.Close(errors.New("broken"))
	kept, _ := os.ReadFile(path)
	if left, _ := os.ReadDir(dir); string(kept) != "old" || len(left) != 1 {
		t.Errorf("the file has %q, among %v", kept, left)
	}
}

func TestPageInABrowser(t *testing.T) {
	jobs := everywhere(hostile)
	for i := range 10_000 {
		check := result.Check{Source: fmt.Sprint("source", i%4), ID: fmt.Sprint("check-", i, "-"), Status: result.Pass, Value: metrics.IntValue(1)}
		if check.History = []result.Point{{Value: metrics.IntValue(2)}}; i%100 == 0 {
			check.Status = result.Warn
		}
		jobs[0].Checks = append(jobs[0].Checks, check)
	}
	path := filepath.Join(t.TempDir(), "r.html")
	if err := Write(path, jobs); err != nil {
		t.Fatal(err)
	}
	// The defaults turn off background networking, and the sandbox for root only.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(fixtures.Program(t, "chromium")),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.WSURLReadTimeout(time.Minute))
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()
	if _, err := chromedp.Run(ctx, chromedp.Navigate("file://"+path)); err != nil {
		t.Fatal(err)
	}
	const shown = `; String(document.querySelectorAll(".check:not([hidden])").length)`
	for _, step := range [][2]string{
		{`[document.title.includes("<script>"), document.scripts.length, document.querySelector(".check").dataset.status].join()`, "true,1,fail"},
		{`document.querySelector("a.sql").click(); String(document.querySelector(".check pre").textContent.startsWith("=SUM(1,2)<script>"))`, "true"},
		{`document.querySelector(".chip.warn").click()` + shown, "100"},
		{`document.querySelector(".chip.warn").click(); s = document.querySelector("select"); s.value = "source1"; s.dispatchEvent(new Event("change"))` + shown, "2500"},
		{`f = document.querySelector(".columns input"); f.value = "absent"; f.dispatchEvent(new Event("input")); String(document.querySelector(".cards > div").hidden)`, "true"},
		{`i = document.querySelector(".checks input"); i.value = "CHECK-9997-"; i.dispatchEvent(new Event("input"))` + shown, "1"},
		{`c = () => getComputedStyle(document.body).backgroundColor; before = c(); document.getElementById("theme").click(); String(c() !== before)`, "true"},
	} {
		if got, err := chromedp.Run(ctx, chromedp.Evaluate[string](step[0])); err != nil || got != step[1] {
			t.Errorf("%s gives %q (%v), want %s", step[0], got, err, step[1])
		}
	}
}

func TestARowFileTellsEmptyTextFromNoValue(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	file, err := CreateRows(path, []string{"a", "b", "c,d"})
	if err == nil {
		err = file.Close(file.Write(result.Segment{{Name: "c,d", Value: metrics.TextValue(`="x"`)}, {Name: "a", Value: metrics.TextValue("")}}))
	}
	if got, _ := os.ReadFile(path); string(got) != "a,b,\"c,d\"\n\"\",,\"'=\"\"x\"\"\"\n" {
		t.Errorf("the file has %q (%v)", got, err)
	}
}
