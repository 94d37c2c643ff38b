package runner_test

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/fixtures"
)

func TestTheSameChecksOnEightyTables(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		schema := "s_" + strings.ToLower(rand.Text()[:10])
		kind, cascade := fixtures.Pick(e, "SCHEMA", "DATABASE", "SCHEMA", "SCHEMA"), fixtures.Pick(e, " CASCADE", "", " CASCADE", " CASCADE")
		statements := []string{"CREATE " + kind + " " + schema, e.CreateSQL(schema+".old_copy", "AS SELECT 1 AS other"), e.CreateSQL(schema+".t0", "AS SELECT 1 AS id")}
		for i := 1; i < 80; i++ {
			statements = append(statements, e.CreateSQL(fmt.Sprint(schema, ".t", i), "AS SELECT 1 AS id, 5 AS amount"))
		}
		e.Exec(t, statements...)
		t.Cleanup(func() { e.Exec(t, "DROP "+kind+" "+schema+cascade) })
		const text = `[sources.app]
			tables = "SCHEMA.*"
			exclude = "old_*"
			if_missing_column = "omit"
			checks = [
			  "row_count() > 0", "null_values(id) = 0", "max(id) < 10",
			  "min(amount) >= 0", "has_columns(id)", "column_count() > 0",
			]`
		store := filepath.Join(t.TempDir(), "r.db")
		res := run(t, parse(t, e, text, "SCHEMA", schema), onDay(1, store))
		if wantText(t, fmt.Sprint(res.Notes), "app.t0 left out for a missing column: min(amount) >= 0"); res.Count(result.Pass) != 80*6-1 || res.Status != result.Pass {
			t.Errorf("%d checks passed: %s", res.Count(result.Pass), problems(res))
		}

		e.Exec(t, "DROP TABLE "+schema+".t7")
		res = run(t, parse(t, e, text, "SCHEMA", schema), onDay(2, store))
		if wantText(t, problems(res), "the table t7 was there in the last run, and is gone"); res.Count(result.Pass) != 79*6-1 {
			t.Errorf("%d checks passed", res.Count(result.Pass))
		}

		for change, complaint := range map[[2]string]string{
			{`"SCHEMA.*"`, `["SCHEMA.t1", "SCHEMA.t7"]`}: "there is no table",
			{"SCHEMA.*", "SCHEMA.x*"}:                    "no table matches",
			{"SCHEMA.*", "SCHEMA.t0"}:                    `app.t0 has no column "amount"`, // it fits no table at all
		} {
			changed := parse(t, e, strings.Replace(text, change[0], change[1], 1), "SCHEMA", schema)
			wantText(t, problems(run(t, changed, onDay(3, "none"))), complaint)
		}
	})
}
