package runner_test

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/runner"
)

// alerting fails on odd days. Its rows hold two secrets.
const alerting = `
	id = "nightly <!channel> @here\r\nBcc: spy@example.org"
	[sources.s]
	query = "SELECT 'row-secret' AS id, range AS g, CASE day(${reference_date}) % 2 WHEN 1 THEN 'cell-secret' ELSE '1' END AS x FROM range(20)"
	key = "id"
	checks = [{ expect = "sum(x) > 0", by = "g" }, "count_if(x <> '1') = 0"]
	[[notify]]
`

// hook answers with the statuses in turn, then 200, and keeps the bodies that it accepted.
func hook(t *testing.T, statuses ...int) (url string, accepted func() []string) {
	t.Helper()
	var mu sync.Mutex
	var bodies []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if len(statuses) > 0 {
			w.WriteHeader(statuses[0])
			statuses = statuses[1:]
			return
		}
		body, _ := io.ReadAll(r.Body)
		bodies = append(bodies, string(body))
	}))
	t.Cleanup(server.Close)
	return server.URL + "/hook-secret", func() []string {
		mu.Lock()
		defer mu.Unlock()
		return bodies
	}
}

func TestWhenAWebhookIsTold(t *testing.T) {
	url, accepted := hook(t, 429, 500)
	store := filepath.Join(t.TempDir(), "r.db")
	j := parse(t, memory, alerting+"kind = 'webhook'\non = ['fail', 'recovery']\nurl = '"+url+"'")
	runner.Backfill(t.Context(), j, runner.Options{Store: store}, dayNumber(1), dayNumber(2), func(*result.Job, error) {})
	for _, day := range []int{3, 4, 6} {
		if res := run(t, j, onDay(day, store)); res.Status == result.Error {
			t.Error(problems(res))
		}
	}
	if bodies := accepted(); len(bodies) != 2 || strings.Contains(bodies[0], "secret") {
		t.Fatalf("got %.900q", bodies)
	}
	wantText(t, accepted()[0], "[FAIL]", "is 20, expected = 0", "and 6 more")
	wantText(t, accepted()[1], "[RECOVERED]")
}

func TestSlackGetsPlainTextAndRowsOnlyOnRequest(t *testing.T) {
	url, accepted := hook(t)
	run(t, parse(t, memory, alerting+"kind = 'slack'\ninclude_rows = true\nurl = '"+url+"'"), onDay(1, "none"))
	var message struct{ Text string }
	if err := json.Unmarshal([]byte(accepted()[0]), &message); err != nil || strings.Contains(message.Text, "<!") || strings.Contains(message.Text, "@here") {
		t.Errorf("got %q (%v)", message.Text, err)
	}
	wantText(t, message.Text, "'cell-secret'")
}

func TestAFailedDeliveryIsAnErrorThatLosesNothing(t *testing.T) {
	failing, _ := hook(t, 500, 500, 500, 500)
	moved, _ := hook(t, 302)
	for _, url := range []string{failing, moved, "http://" + fixtures.FreeAddress(t) + "/hook-secret"} {
		res := run(t, parse(t, memory, alerting+"kind = 'webhook'\nurl = '"+url+"'"), onDay(1, "none"))
		if wantText(t, problems(res), "was not delivered"); res.Status != result.Error || len(res.Checks) != 21 || strings.Contains(problems(res), "hook-secret") {
			t.Errorf("%s with %d checks: %s", res.Status, len(res.Checks), problems(res))
		}
	}
}

// mailpit starts a server that requires TLS and a password. It returns its URL with no password, and a reader of its API.
func mailpit(t *testing.T) (url string, get func(path string) string) {
	t.Helper()
	dir, smtp, api := t.TempDir(), fixtures.FreeAddress(t), fixtures.FreeAddress(t)
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	lender.Close()
	key, _ := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	writeFile(t, dir+"/cert", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	writeFile(t, dir+"/key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	writeFile(t, dir+"/users", "assay:mail-secret\n")
	server := exec.CommandContext(t.Context(), fixtures.Program(t, "mailpit"), "--smtp", smtp, "--listen", api, "--database", dir+"/db", "--disable-version-check",
		"--smtp-disable-rdns", "--smtp-tls-cert", dir+"/cert", "--smtp-tls-key", dir+"/key", "--smtp-require-starttls", "--smtp-auth-file", dir+"/users")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the context has killed it
	get = func(path string) string {
		response, err := http.Get("http://" + api + "/api/v1/" + path)
		if err != nil {
			return ""
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	fixtures.Eventually(t, 30*time.Second, "Mailpit answers", func() bool { return get("messages") != "" })
	return "smtp://assay@" + smtp + "?ca=" + dir + "/cert", get
}

func TestMailArrivesWithItsAttachments(t *testing.T) {
	url, get := mailpit(t)
	text := alerting + fmt.Sprintf("kind = 'email'\nurl = %q\npassword = '${password}'\nfrom = 'assay@example.org'\nto = 'a@example.org, b@example.org'\nattach = ['xlsx', 'html']", url)
	options := onDay(1, "none")
	options.Vars = map[string]string{"password": "mail-secret"}
	if res := run(t, parse(t, memory, text), options); res.Status != result.Fail {
		t.Fatal(problems(res))
	}
	var mail struct {
		Subject, Text string
		To, Bcc       []any
		Attachments   []struct{ PartID, FileName string }
	}
	if err := json.Unmarshal([]byte(get("message/latest")), &mail); err != nil || len(mail.To) != 2 || len(mail.Bcc) != 0 || len(mail.Attachments) != 2 {
		t.Fatalf("got %+v (%v)", mail, err)
	}
	wantText(t, mail.Subject+mail.Text, `[FAIL] nightly <!channel> @here\r\nBcc`, "21 failed", "and 6 more")
	if page := get("message/latest/part/" + mail.Attachments[1].PartID); !strings.Contains(page, "<title>") || strings.Contains(mail.Text, "secret") || strings.Contains(page, "<td class=\"\">row-secret") {
		t.Errorf("row data was sent, or no page: %.300s", page)
	}

	_, authority, _ := strings.Cut(url, "?ca=")
	beside := parse(t, memory, text, authority, "cert")
	beside.Dir = filepath.Dir(authority)
	if err := runner.TryNotifications(t.Context(), beside, options); err != nil || !strings.Contains(get("message/latest"), "[TEST]") {
		t.Errorf("no trial arrived: %v", err)
	}
	options.Vars["password"] = "wrong-secret"
	if complaint := problems(run(t, parse(t, memory, text), options)); !strings.Contains(complaint, "was not delivered") || strings.Contains(complaint, "secret") {
		t.Errorf("with a wrong password: %s", complaint)
	}
}
