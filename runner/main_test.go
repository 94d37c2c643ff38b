package runner_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/assay-dq/assay/fixtures"
)

func TestMain(m *testing.M) {
	// The client's zone must never matter, so the tests run in an awkward one.
	time.Local = time.FixedZone("", -(9*60+30)*60)
	if !fixtures.LeftOut(fixtures.Postgres) {
		if err := fixtures.Server(fixtures.Postgres).Run("CREATE EXTENSION IF NOT EXISTS fuzzystrmatch"); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
	os.Exit(m.Run())
}
