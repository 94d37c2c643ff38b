package runner_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/runner"
)

// onFiles writes files into a new folder, and measures the expressions on the path.
func onFiles(t *testing.T, files map[string]string, path string, csv dialects.CSV, expressions ...string) *result.Job {
	t.Helper()
	j := jobOf(fixtures.Engine{}, "", checks.Scope{}, expressions...)
	j.Dir, j.Connections, j.Sources[0].File, j.Sources[0].CSV = t.TempDir(), nil, path, csv
	for name, text := range files {
		writeFile(t, filepath.Join(j.Dir, name), text)
	}
	return run(t, j, runner.Options{})
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text)) // a buffer cannot fail
	_ = w.Close()
	return out.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "id,name,amount,day\n1,Ada,1.5,2027-01-31\n2,\"Bo, jr\",2,2027-02-01\n3,,-1,\n"
	want := values{"row_count()": "3", "sum(amount)": "2.5", "max(day)": `"2027-02-01"`, "null_values(name)": "1", "max_string(name)": "6", "sum(id)": "6"}
	for name, text := range map[string]string{
		"clean.csv":      clean,
		"windows.CSV":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"semicolons.csv": strings.NewReplacer(", ", ", ", ",", ";").Replace(clean),
		"tabs.tsv":       strings.NewReplacer(", ", ", ", ",", "\t").Replace(clean),
		"title.csv":      "Sales report\n\n" + clean,
		"capitals.csv":   strings.Replace(clean, "id,name,amount,day", "ID,Name,AMOUNT,Day", 1),
		"gaps.csv":       strings.ReplaceAll(clean, "\n", "\n\n"),
		"dates.csv":      strings.NewReplacer("2027-01-31", "31.01.2027", "2027-02-01", "01.02.2027").Replace(clean),
		"mixed.csv":      strings.Replace(clean, "\n", "\r\n", 2),
		"mixed.csv.gz":   gzipped(strings.Replace(clean, "01\n", "01\r", 1)),
		"spaces.csv":     strings.ReplaceAll(clean, "\n", "\n \t\n"),
		"blank-cell.csv": strings.Replace(clean, "-1,", "-1,  ", 1),
		"pasted.csv":     "Sales report\r\n\r\n" + clean,
		"tall-title.csv": "\"Sales\nreport\"\n" + clean,
		"tall-name.csv":  strings.Replace(strings.ReplaceAll(clean, "\n", "\r\n"), "amount", "\"amount\n\"", 1),
		"packed.csv.gz":  gzipped(clean),
		"lines.jsonl":    `{"id": 1, "name": "Ada", "amount": 1.5, "day": "2027-01-31"}` + "\n" + `{"id": 2, "name": "Bo, jr", "amount": 2, "day": "2027-02-01"}` + "\n" + `{"id": 3, "amount": -1}`,
	} {
		t.Run(name, func(t *testing.T) {
			wantValues(t, onFiles(t, map[string]string{name: text}, name, dialects.CSV{}, keys(want)...), want)
		})
	}
}

func TestFoldersAndGlobsMatchColumnsByName(t *testing.T) {
	files := map[string]string{"in/a.csv": "x,y\n1,10\n", "in/b.csv": "y,x\n20,2\n", "in/_SUCCESS": ""}
	for _, path := range []string{"in", "in/*.csv"} {
		wantValues(t, onFiles(t, files, path, dialects.CSV{}, "sum(x)", "sum(y)"), values{"sum(x)": "3", "sum(y)": "30"})
	}
}

func TestUntidyFilesKeepEveryCell(t *testing.T) {
	const rows = "1,\"two\r\n  \nlines\"\r\n  \n,\nNA,é\r2,\"\n\"\n" // 4 rows, one of them of missing cells
	files := map[string]string{
		"in/early.csv": "n,text\r\n" + rows,
		"in/late.csv":  "n,text\n" + strings.Repeat("1,x\n", 100_000) + rows,
		"in/tidy.csv":  "n,text\n5,5\" pipe\n",
	}
	want := values{"row_count()": "100009", "sum(n)": "100011", "null_values(n)": "4", "null_values(text)": "2", "sum(length(text))": "100037"}
	wantValues(t, onFiles(t, files, "in", dialects.CSV{Nulls: []string{"", "NA"}}, keys(want)...), want)
}

func TestRowsOfOnlyDelimitersArePointedOut(t *testing.T) {
	files := map[string]string{"t.csv": "a,b\n1,2\n,\n"} // a spreadsheet's empty row, or a database's row of NULLs
	kept := onFiles(t, files, "t.csv", dialects.CSV{}, "row_count()")
	wantValues(t, kept, values{"row_count()": "2"})
	wantText(t, fmt.Sprint(kept.Notes), `set csv.empty_rows = "skip"`)
	wantValues(t, onFiles(t, files, "t.csv", dialects.CSV{EmptyRows: "skip"}, "row_count()"), values{"row_count()": "1"})
}

func TestACellOfSpacesAmongNumbersIsMissing(t *testing.T) {
	wantValues(t, onFiles(t, map[string]string{"t.csv": "a,b\n1,2\n ,3\n"}, "t.csv", dialects.CSV{}, "sum(a)"), values{"sum(a)": "1"})
}

func TestALateCellIsNeverRoundedOrLost(t *testing.T) {
	files := map[string]string{"t.csv": "a,b,zip\n" + strings.Repeat("1,1,01234\n", 50_000) + "1.5,n/a,1\n"}
	want := values{"sum(a)": "50001.5", "casted_number(b)": "50000", "max_string(zip)": "5"}
	wantValues(t, onFiles(t, files, "t.csv", dialects.CSV{}, keys(want)...), want)
}

func TestOneOddValueLeavesAJSONColumnReadable(t *testing.T) {
	files := map[string]string{"t.jsonl": `{"x": 1.5, "y": 1, "z": null}` + "\n" + `{"x": "n/a", "y": {"a": 1}}` + "\n" + `{"x": "2", "y": null}` + "\n" + `{"x": null}`}
	want := values{
		"sum(x)": "3.5", "casted_number(x)": "2", "null_values(x)": "1", "count_if(x = 'n/a')": "1",
		"schema_matches(y = 'json')": "true", "null_values(y)": "2", "null_values(z)": "4", "max(z)": "null",
	}
	wantValues(t, onFiles(t, files, "t.jsonl", dialects.CSV{}, keys(want)...), want)
}

func TestCSVOptions(t *testing.T) {
	files := map[string]string{"t.txt": "note\nK\xf6ln|1,50\nNA|2,25\n"}
	options := dialects.CSV{Delimiter: "|", Encoding: "latin-1", Header: new(false), Skip: new(1), Nulls: []string{"NA"}, Decimal: ",", Types: map[string]string{"column1": "decimal(5,2)"}}
	want := values{"sum(column1)": `{"exactly": 3.75}`, "top_n(column0)": `[{"value": "Köln", "count": 1}]`}
	wantValues(t, onFiles(t, files, "t.txt", options, keys(want)...), want)
}

func TestBadFilesNameTheirFault(t *testing.T) {
	for text, complaint := range map[string]string{
		"a,b\n1,2\n3,4,5\n6,7\n":      "t.csv:3: the row does not have as many cells as the header",
		"a,b\n1,2\n3,\"4\n5,6\n":      "a quote is not closed",
		"a,b\n1,K\xf6ln\n":            "t.csv:2: the text is not UTF-8; set csv.encoding",
		"a,b\n1,2\n  \n3\n":           "t.csv:3: the line holds only spaces",
		"a,b\r\n1,2\n3,4,5\r\n":       "mixes Windows and Unix line ends",
		"a,b\r\n1,2\n3,\"4\n5,6\n":    "has a stray quote",
		"Title\r\na,b\n1,2\n3\n4,5\n": "t.csv:4: the row does not have as many cells as the header",
		"a\r\n1\n\n2\n":               "mixes Windows and Unix line ends",
		"\"Big\" sales\na,b\n1,2\n":   "t.csv:1: the row has a stray quote",
		"":                            "is empty",
	} {
		wantText(t, problems(onFiles(t, map[string]string{"t.csv": text}, "t.csv", dialects.CSV{}, "row_count()")), complaint)
	}
	wantText(t, problems(onFiles(t, map[string]string{"trips.csv": "a\n"}, "trip.csv", dialects.CSV{}, "row_count()")), `did you mean "trips.csv"?`)
	ambiguous := onFiles(t, map[string]string{"t.csv": "id,day\n1,01/02/2027\n"}, "t.csv", dialects.CSV{}, "row_count()")
	wantText(t, fmt.Sprint(ambiguous.Notes), "could have the day or the month first")
}

func TestTimesInJSONAreReadAsInCSV(t *testing.T) {
	files := map[string]string{"t.jsonl": `{"a": "2027-01-31T10:00:00Z", "b": "2027-01-31 10:00:00.5", "c": "31.01.2027", "d": "2027-01-31", "e": "", "a_1": 1}
{"a": "2027-01-31T11:00:00+02:00", "b": "2027-01-31 09:00:00", "c": null, "d": "soon"}`}
	want := values{"min(a)": `"2027-01-31T09:00:00Z"`, "max(b)": `"2027-01-31T10:00:00.5Z"`, "max(c)": `"2027-01-31"`, "count_if(d = 'soon')": "1", "sum(a_1)": "1", "count_if(e = '')": "1"}
	wantValues(t, onFiles(t, files, "t.jsonl", dialects.CSV{}, keys(want)...), want)
}

func TestJSONKeysThatDifferOnlyInCaseAreRefused(t *testing.T) {
	files := map[string]string{"a.jsonl": `{"userId": 1}`, "b.jsonl": `{"userid": 2}`}
	wantText(t, problems(onFiles(t, files, "*.jsonl", dialects.CSV{}, "row_count()")), `"userId" and "userid" differ only in case`)
}

func TestAFileIsParsedOnceWhereManyStatementsReadIt(t *testing.T) {
	files := map[string]string{"t.csv": "a,b,c,userId,userid\n1,x,1.5,1,\n2,x,2.5,1,7\n"}
	many := values{"distinct_values(a)": "2", "distinct_values(b)": "1", "median_value(c)": "2.0", `distinct_values("userId")`: "1", `top_n("userid")`: `[{"value": "7"}]`}
	res := onFiles(t, files, "t.csv", dialects.CSV{}, keys(many)...)
	wantValues(t, res, many)
	if statements := strings.Join(sent(res, "metrics", "groups"), "\n"); len(sent(res, "load")) != 1 || strings.Contains(statements, "t.csv") {
		t.Errorf("want one load, and then no statement on the file: %s", statements)
	}
	if loads := sent(onFiles(t, files, "t.csv", dialects.CSV{}, "sum(a)", "distinct_values(b)"), "load"); len(loads) > 0 {
		t.Errorf("two statements do not pay for %q", loads)
	}
}
