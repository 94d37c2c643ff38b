package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/assay-dq/assay/fixtures"
)

// desk is what a reader of the manual has at hand: a folder, an environment, and perhaps tables and servers.
type desk struct {
	*testing.T
	dir string
	env []string
	// schema stands for the manual's app, as the engines are shared.
	schema string
}

// newDesk is ~/shop, with the example both in it and where a checkout has it.
func newDesk(t *testing.T) *desk {
	home := t.TempDir()
	d := &desk{T: t, dir: filepath.Join(home, "shop"), schema: "app", env: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH") + ":" + home + "/shop"}}
	for _, file := range []string{"job.toml", "trips.parquet"} {
		d.write(file, read("examples/taxi/"+file))
		d.write("examples/taxi/"+file, read("examples/taxi/"+file))
	}
	return d
}

func (d *desk) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) write(file, text string) {
	if filepath.Ext(file) == ".toml" {
		text = strings.ReplaceAll(text, `"app.`, `"`+d.schema+".")
	}
	path := filepath.Join(d.dir, file)
	d.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)))
}

// run wants a line of shell to end with that status, and returns all that it prints.
func (d *desk) run(line string, status int) string {
	shell := exec.Command("sh", "-c", strings.ReplaceAll(line, "#app.", "#"+d.schema+"."))
	shell.Dir, shell.Env = d.dir, d.env
	out, err := shell.CombinedOutput()
	if shell.ProcessState.ExitCode() != status {
		d.Errorf("%s: got %v, want status %d\n%.3000s", line, err, status, out)
	}
	return string(out)
}

// load makes the manual's tables, with rows that pass its checks.
func (d *desk) load(e fixtures.Engine) {
	create := func(name string, rows int, columns string) {
		e.Exec(d, e.CreateSQL(d.schema+"."+name, "AS SELECT i AS id, "+columns+" FROM "+e.Series(rows)))
	}
	create("trips", 1001, "DATE '2027-01-31' AS pickup_date, 7.5 AS fare_amt")
	create("customers", 30, "concat('c', CAST(i AS varchar)) AS email")
	create("orders", 20, "i AS customer_id, 'paid' AS status, 1 + i % 3 AS priority, 10 + i % 7 AS amount, now() AS updated_at")
}

// withWarehouse has the tables in that engine, and in PostgreSQL as the shop's.
func (d *desk) withWarehouse(e fixtures.Engine) *desk {
	shop := fixtures.Get(d, fixtures.Postgres)
	d.schema = e.NewSchema(d)
	if d.load(e); e != shop {
		shop.Exec(d, "CREATE SCHEMA "+d.schema)
		d.Cleanup(func() { shop.Exec(d, "DROP SCHEMA "+d.schema+" CASCADE") })
		d.load(shop)
	}
	password, _ := must(url.Parse(shop.URL)).User.Password()
	d.env = append(d.env, "WAREHOUSE_URL="+e.URL, "SHOP_URL="+shop.URL, "SHOP_PASSWORD="+password)
	return d
}

// withRecipients has a chat and a mail server, and in the end wants a message at each.
func (d *desk) withRecipients() {
	var posts atomic.Int32
	chat := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { posts.Add(1) }))
	d.Cleanup(chat.Close)
	smtp, api := fixtures.FreeAddress(d), fixtures.FreeAddress(d)
	mail := exec.Command(fixtures.Program(d, "mailpit"), "--smtp", smtp, "--listen", api, "--database", d.dir+"/mail.db",
		"--disable-version-check", "--smtp-disable-rdns", "--smtp-auth-accept-any", "--smtp-auth-allow-insecure")
	d.check(mail.Start())
	d.Cleanup(func() { _, _ = mail.Process.Kill(), mail.Wait() })
	fixtures.Eventually(d, 30*time.Second, "Mailpit listens", func() bool {
		connection, err := net.Dial("tcp", smtp)
		return err == nil && connection.Close() == nil
	})
	d.env = append(d.env, "SLACK_WEBHOOK="+chat.URL, "SMTP_URL=smtp://assay@"+smtp, "SMTP_PASSWORD=any")
	d.Cleanup(func() {
		latest, err := http.Get("http://" + api + "/api/v1/message/latest")
		d.check(err)
		if latest.Body.Close(); latest.StatusCode != http.StatusOK || posts.Load() != 1 {
			d.Errorf("the latest mail is %s, and the chat got %d messages", latest.Status, posts.Load())
		}
	})
}

// dbtScript stands in for dbt, which the tests do not install. The manifest is one that dbt compiled.
const dbtScript = `#!/bin/sh
case $1 in
  run | compile) echo '{"args": {"which": "'$1'"}, "results": [{"unique_id": "model.shop.orders", "status": "success"}]}' >target/run_results.json ;;
  ls) printf 'shop.unique_orders_id\nshop.priority_is_low\n' ;;
  *) exit 2 ;;
esac`

func (d *desk) withDbtProject() {
	const shop = "fixtures/cases/dbt/shop/"
	e := fixtures.Get(d, fixtures.Postgres)
	d.withWarehouse(e)
	u := must(url.Parse(e.URL))
	password, _ := u.User.Password()
	d.write("dbt", dbtScript)
	d.write("dbt_project.yml", read(shop+"dbt_project.yml"))
	d.write("profiles.yml", fmt.Sprintf("shop: {target: dev, outputs: {dev: {type: postgres, host: %s, port: %s, user: %s, password: %q, dbname: %s, schema: %s}}}",
		u.Hostname(), u.Port(), u.User.Username(), password, u.Path[1:], d.schema))
	d.write("target/manifest.json", strings.NewReplacer(`\"postgres\".\"shop\"`, d.schema, `"schema":"shop"`, `"schema":"`+d.schema+`"`).Replace(read(shop+"target/manifest.json")))
}

// runAsMeta puts a model's config into the manifest, as dbt would, and wants its checks to be run.
func (d *desk) runAsMeta(text string) {
	var properties struct {
		Models []struct {
			Name   string
			Config struct{ Meta map[string]map[string]any }
		}
	}
	var manifest map[string]map[string]any
	d.check(yaml.Unmarshal([]byte(text), &properties))
	d.check(json.Unmarshal(must(os.ReadFile(d.dir+"/target/manifest.json")), &manifest))
	model := properties.Models[0]
	manifest["nodes"]["model.shop."+model.Name].(map[string]any)["config"].(map[string]any)["meta"] = model.Config.Meta
	d.write("target/manifest.json", string(must(json.Marshal(manifest))))
	out := d.run("assay dbt --format json", exitPassed)
	if first := model.Config.Meta["assay"]["checks"].([]any)[0].(string); !strings.Contains(out, first) {
		d.Errorf("%s was not run:\n%.3000s", first, out)
	}
}
