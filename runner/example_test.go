package runner_test

import (
	"context"
	"fmt"
	"log"

	"github.com/assay-dq/assay/runner"
	"github.com/assay-dq/assay/runner/job"
)

func ExampleRun() {
	// job.Load reads the same from a file.
	j, err := job.Parse("orders.toml", `
		store = "none"
		connections.warehouse = "duckdb://"

		[sources.orders]
		query = "SELECT * FROM (VALUES (1, 9.50), (2, -3.00)) AS t (id, amount)"
		checks = ["duplicate_values(id) = 0", "min(amount) >= ${least}"]

		[vars]
		least = 1
	`)
	if err != nil {
		log.Fatal(err)
	}
	res, err := runner.Run(context.Background(), j, runner.Options{Vars: map[string]string{"least": "0"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, check := range res.Checks {
		fmt.Println(check.Status, check.Message)
	}
	// Output:
	// pass duplicate_values(id) is 0
	// fail min(amount) is -3.00, expected >= 0
}
