package runner_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/runner"
)

func TestFailingRowsPushTheValueTheWrongWay(t *testing.T) {
	want := map[string]string{
		`"null_values(shop) = 0"`:                                                        `{"id":4,"shop":null}`,
		`"completeness(shop, include_empty_strings = true) > 0.9"`:                       `{"id":4,"shop":""} {"id":4,"shop":null}`,
		`"regex_match(shop, regex = 'th$') = row_count()"`:                               `{"id":4,"shop":""} {"id":4,"shop":null}`,
		`"0.1 > count_if(amount > 20) / row_count()"`:                                    `{"id":2,"amount":30.00}`,
		`"not (string_values(shop, value = 'south') > 0)"`:                               `{"id":3,"shop":"south"}`,
		`"min(amount) > 5.5 and max(amount) < 100"`:                                      `{"id":3,"amount":5.50} {"id":4,"amount":1.00}`,
		`"most between 1 and 10"`:                                                        `{"id":2,"doubled":60.00} {"id":1,"doubled":20.00} {"id":3,"doubled":11.00}`,
		`"max(day) < '2027-01-31'"`:                                                      `{"id":2,"day":"2027-01-31"} {"id":3,"day":"2027-01-31"} {"id":4,"day":"2027-01-31"}`,
		`"duplicate_values(id) = 0"`:                                                     `{"id":4} {"id":4}`,
		`"distinct_values(shop) >= 4"`:                                                   `{"id":1,"shop":"north"} {"id":2,"shop":"north"}`,
		`"min(typed) > 0"`:                                                               `{"id":2,"typed":"-1,50"}`,
		`"max(amount) > 100"`:                                                            ``,
		`"avg(amount) > 100"`:                                                            ``,
		`{ expect = "row_count() = 0", where = "id = 1 OR id = 9" }`:                     `{"id":1}`,
		`{ expect = "count_if(id > 1) in (0, 9)", failing = "uncounted" }`:               `{"id":1}`,
		`{ expect = "number_less_than(amount, value = 20) = 0", by = "shop = 'north'" }`: `{"id":3,"amount":5.50} {"id":4,"amount":1.00} {"id":1,"amount":10.00}`,
	}
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		name := e.Load(t, sales)
		for check, rows := range want {
			res := run(t, parse(t, e, `[sources.s]
				table = "TABLE"
				key = "id"
				columns = { doubled = "2 * amount" }
				metrics = { most = "max(doubled)" }
				checks = [CHECK]`, "TABLE", name, "CHECK", check), runner.Options{})
			if got := failingRows(res); !slices.Equal(got, slices.Sorted(strings.FieldsSeq(rows))) || res.Status != result.Fail {
				t.Errorf("%s is %s with %s, want %s; %v", check, res.Status, got, rows, res.Checks[0].Details)
			}
		}
	})
}

func failingRows(res *result.Job) (rows []string) {
	for _, c := range res.Checks {
		for _, row := range c.FailingRows {
			encoded, _ := json.Marshal(row)
			rows = append(rows, string(encoded))
		}
	}
	slices.Sort(rows)
	return rows
}

func TestManyFailingRows(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		text := strings.ReplaceAll(`[sources.s]
			query = "SELECT i, '=1+1' AS formula FROM SERIES"
			where = "i < ${rows}"
			key = "formula"
			checks = ["count_if(i >= 0) < 10"]
			[vars]
			rows = 1000000`, "SERIES", e.Series(1_000_000))
		res := run(t, parse(t, e, text), runner.Options{})
		if c := res.Checks[0]; len(c.FailingRows) != 5 || c.Value.Int() != 1_000_000 {
			t.Errorf("%d samples of %s rows", len(c.FailingRows), c.Value)
		}
		res = run(t, parse(t, e, text), runner.Options{Vars: map[string]string{"rows": "20000"}, FailingRows: t.TempDir()})
		if written, err := os.ReadFile(res.Checks[0].RowsFile); strings.Count(string(written), "\n'=1+1,") != 20000 {
			t.Errorf("the file starts %.50q (%v)", written, err)
		}
		if res = run(t, parse(t, e, text), runner.Options{Vars: map[string]string{"rows": "5"}}); len(sent(res, "samples")) > 0 {
			t.Error("rows were fetched for a check that passed")
		}
	})
}

func TestOrphans(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		strict := fixtures.Pick(e, "smallint NOT NULL", "UInt8", "smallint", "SMALLINT NOT NULL")
		plainParent, plainChild := e.Create(t, "(id "+strict+")"), e.Create(t, "(id "+strict+")")
		e.Exec(t, "INSERT INTO "+plainParent+" VALUES (1), (2)", "INSERT INTO "+plainChild+" VALUES (1), (3), (0)")
		const id = "123e4567-e89b-12d3-a456-426614174000"
		parent := table(fixtures.Columns("a integer", "b text", "f float", "u uuid"), []any{1, "x", "-0.0", id}, []any{1, "x", "NaN", nil}, []any{nil, "y", 2, nil}, []any{256, "z", 1, nil})
		child := table(fixtures.Columns("a decimal(5,1)", "b text", "f float", "u text"),
			[]any{1, "x", 0, id}, []any{1, "X", "NaN", "no"}, []any{"1.5", "x", 3, nil}, []any{nil, "y", 3, nil}, []any{256, "z", 1, nil})
		res := run(t, parse(t, e, `
			sources.plain_parent.table = "P1"
			sources.parent = { table = "P2", where = "b <> 'z'" }
			[sources.plain_child]
			table = "C1"
			checks = ["orphan_values(id, references = plain_parent.id) = 0"]
			[sources.child]
			table = "C2"
			[sources.child.metrics]
			numbers = "orphan_values(a, references = parent.a)"
			pairs = "orphan_values(a, b, references = (parent.a, parent.b))"
			floats = "orphan_values(f, references = parent.f)"
			uuids = "orphan_values(u, references = parent.u)"
			each = { value = "orphan_values(b, references = parent.b)", by = "b", where = "b <> 'z'" }
		`, "P1", plainParent, "C1", plainChild, "P2", e.Load(t, parent), "C2", e.Load(t, child)), runner.Options{})
		wantValues(t, res, values{
			"orphan_values(id, references = plain_parent.id)": "2", "numbers": "2", "pairs": "3", "floats": "3", "uuids": "1", "each [b=X]": "1", "each [b=x]": "0",
		})
		if got := fmt.Sprint(failingRows(res)); got != `[{"id":0} {"id":3}]` {
			t.Errorf("the failing rows are %s", got)
		}
	})
}
