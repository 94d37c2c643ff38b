package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/assay-dq/assay/fixtures"
)

const (
	checkout    = "../../"
	installTest = "fixtures/production/install_test.go"
	airflowTest = "integrations/airflow/tests/test_airflow.py"
)

// elsewhere has the file that runs a command that starts so, or a block in that language. Each line must stand in it.
var elsewhere = map[string]string{
	"go ": installTest, "shasum ": installTest, "tar ": installTest, "./assay ": installTest, "```go": installTest,
	"pip ": airflowTest, "```json": airflowTest, "```python": "integrations/airflow/example/orders_quality.py",
}

// notRun has the reason why no test runs a command that starts so.
var notRun = map[string]string{
	"make test":  "it is what runs this test",
	"make bench": "it takes minutes, and needs the machine to itself",
	"docker ":    "it needs a Docker daemon, which the tests do without; the page says that the image is untried",
}

var (
	codeBlock = regexp.MustCompile("(?ms)^ *```(.*?)\n(.*?)^ *```$")
	comment   = regexp.MustCompile(` +# .*`)
	prompt    = regexp.MustCompile(`(?m)^\$ `)
	runnable  = regexp.MustCompile(`^(\w+=\S+ )?(assay|dbt) `)
	warehouse = regexp.MustCompile(`\$\{?WAREHOUSE_URL`)
	timing    = regexp.MustCompile(`(?m)[\d-]+ [\d:]+ UTC$|[\d.]+ m?s\)$`)
	// runsTheJob says that the page itself runs all of a job, which may need a date, or fail.
	runsTheJob = regexp.MustCompile(`assay run job.toml( --reference-date .*)?\n`)
	failure    = regexp.MustCompile(`(?m)^FAIL `)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(path string) string { return string(must(os.ReadFile(checkout + path))) }

func pages() []string {
	paths := []string{"README.md"}
	for _, path := range must(filepath.Glob(checkout + "docs/*.md")) {
		paths = append(paths, "docs/"+filepath.Base(path))
	}
	return paths
}

// Each page is followed from top to bottom, and on each engine if it names a warehouse. A toml block is job.toml, sh is
// commands, console is commands with their output, sql is expressions, and yaml is the properties of a dbt model.
func TestTheManualRuns(t *testing.T) {
	for _, page := range pages() {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text := read(page)
			if warehouse.MatchString(text) {
				fixtures.Each(t, func(t *testing.T, e fixtures.Engine) { newDesk(t).withWarehouse(e).follow(text) }, fixtures.Postgres, fixtures.ClickHouse, fixtures.Trino)
				return
			}
			d := newDesk(t)
			switch page {
			case "docs/dbt.md":
				d.withDbtProject()
			case "docs/reports.md":
				d.withRecipients()
			}
			d.follow(text)
		})
	}
}

func (d *desk) follow(page string) {
	blocks := codeBlock.FindAllStringSubmatch(page, -1)
	if strings.Count(page, "```") != 2*len(blocks) || strings.Contains(page, "~~~") {
		d.Fatal("a block is not fenced as this test expects")
	}
	for i, block := range blocks {
		switch language, text := block[1], block[2]; language {
		case "toml":
			d.write("job.toml", text)
			if i+1 == len(blocks) || !runsTheJob.MatchString(blocks[i+1][2]) {
				d.run("assay run job.toml", exitPassed)
			}
		case "sh":
			for line := range strings.Lines(comment.ReplaceAllString(text, "")) {
				d.command(strings.TrimSpace(line))
			}
		case "console":
			d.session(text)
		case "sql":
			d.evaluate(strings.Split(strings.TrimSpace(text), "\n"))
		case "yaml":
			d.runAsMeta(text)
		default:
			d.standsIn(elsewhere["```"+language], text)
		}
	}
}

func startingWith(table map[string]string, line string) string {
	for start, value := range table {
		if strings.HasPrefix(line, start) {
			return value
		}
	}
	return ""
}

func (d *desk) command(line string) {
	if reason := startingWith(notRun, line); reason != "" {
		d.Logf("%s is not run: %s", line, reason)
	} else if runnable.MatchString(line) {
		d.run(line, exitPassed)
	} else {
		d.standsIn(startingWith(elsewhere, line), line)
	}
}

func (d *desk) standsIn(file, text string) {
	if file == "" {
		d.Errorf("no test covers:\n%s", text)
		return
	}
	for line := range strings.Lines(text) {
		if !strings.Contains(read(file), strings.TrimSpace(line)) {
			d.Errorf("%s does not have: %s", file, line)
		}
	}
}

// session wants each command to print what follows it. What cat shows becomes that file.
func (d *desk) session(text string) {
	steps := prompt.Split(text, -1)
	if steps[0] != "" {
		d.Errorf("no command gives:\n%s", steps[0])
	}
	for _, step := range steps[1:] {
		line, shown, _ := strings.Cut(step, "\n")
		if file, ok := strings.CutPrefix(line, "cat "); ok {
			d.write(file, shown)
			continue
		}
		status := exitPassed
		if failure.MatchString(shown) {
			status = exitFailed
		}
		if out := d.run(line, status); timing.ReplaceAllString(out, "") != timing.ReplaceAllString(shown, "") {
			d.Errorf("%s prints:\n%s\nbut the page shows:\n%s", line, out, shown)
		}
	}
}

// evaluate wants no error from any expression, whatever its value.
func (d *desk) evaluate(expressions []string) {
	job := `connections.local = "duckdb://"
		sources.zones.query = "SELECT 1 AS zone_id"
		[sources.trips]
		query = """SELECT range AS trip_id, 1 AS zone, 2 AS passengers, 'VTS' AS vendor, '10001' AS zip, 7.5 + range AS fare,
			range AS tip, TIMESTAMP '2009-01-01 10:00:00' AS pickup, TIMESTAMP '2009-01-01 10:30:00' AS dropoff FROM range(9)"""
		[sources.trips.metrics]`
	for i, expression := range expressions {
		job += fmt.Sprintf("\nm%d = %q", i, expression)
	}
	d.write("expressions.toml", job)
	var res struct{ Metrics []struct{ ID, Error string } }
	err := json.Unmarshal([]byte(d.run("assay run expressions.toml --format json", exitPassed)), &res)
	for i, expression := range expressions {
		if !slices.Contains(res.Metrics, struct{ ID, Error string }{ID: fmt.Sprint("m", i)}) {
			d.Errorf("%s was not evaluated (%v)", expression, err)
		}
	}
}

func TestEveryFunctionsExampleRuns(t *testing.T) {
	var examples []string
	for line := range strings.Lines(read("docs/functions.md")) {
		if strings.HasPrefix(line, "| `") {
			examples = append(examples, strings.TrimSuffix(line[strings.LastIndex(line, " | `")+4:], "` |\n"))
		}
	}
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	newDesk(t).evaluate(examples)
}

var (
	span    = regexp.MustCompile("`((?:assay|make) [a-z][^`]*|--[^`]*)`")
	longArg = regexp.MustCompile(`--[a-z-]+`)
	link    = regexp.MustCompile(`\]\(([^)#:]*)(#[^)]*)?\)`)
	unnamed = strings.NewReplacer("'", "", "`", "", ",", "", " ", "-")
)

// Prose and tables name commands in part, so those are looked up in the help, not run.
func TestWhatTheManualNamesExists(t *testing.T) {
	help, all := map[string]string{}, ""
	for _, name := range regexp.MustCompile(`(?m)^  (\w+)  `).FindAllStringSubmatch(string(must(exec.Command("assay", "--help").Output())), -1) {
		args := strings.Fields(cmp.Or(map[string]string{"import": "import checkita"}[name[1]], name[1]) + " --help")
		help[name[1]] = string(must(exec.Command("assay", args...).Output()))
		all += help[name[1]]
	}
	for _, page := range pages() {
		prose := codeBlock.ReplaceAllString(read(page), "")
		for _, found := range span.FindAllStringSubmatch(prose, -1) {
			known, words := all, strings.Fields(found[1])
			switch {
			case words[0] == "make":
				known = regexp.MustCompile(`(?m)^` + words[1] + `:`).FindString(read("Makefile"))
			case words[0] == "assay" && page != "docs/connections.md": // which has "assay nightly", a name in the logs
				known = help[words[1]]
			}
			if known == "" || slices.ContainsFunc(longArg.FindAllString(found[1], -1), func(flag string) bool { return !strings.Contains(known, flag+" ") }) {
				t.Errorf("%s names %s, which does not exist", page, found[0])
			}
		}
		for _, found := range link.FindAllStringSubmatch(prose, -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(found[1], filepath.Base(page)))
			if _, err := os.Stat(checkout + target); err != nil || found[2] != "" && !strings.Contains(unnamed.Replace(strings.ToLower(read(target))), "#-"+found[2][1:]+"\n") {
				t.Errorf("%s links to %s%s, which does not exist", page, found[1], found[2])
			}
		}
	}
}
