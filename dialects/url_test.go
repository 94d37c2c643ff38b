package dialects

import (
	"strings"
	"testing"
)

func TestAnAtSignThatEndsNoPasswordIsKept(t *testing.T) {
	for _, text := range []string{"postgres://a:5432,[::1]:5433/db?user=me@corp", "trino://me@host:8443?KerberosPrincipal=me@CORP", "duckdb:///home/me@corp/a.db"} {
		if u, err := ParseURL(text, ""); err != nil || strings.ReplaceAll(u.DSN(u.Scheme), "%40", "@") != text {
			t.Errorf("%s is read as %s (%v)", text, u.DSN(u.Scheme), err)
		}
	}
}

// However a password is mistyped into a URL, no part of it is printed.
func FuzzParseURL(f *testing.F) {
	for _, middle := range []string{"", "%40", "@", "#", "/", "?", "%", "?a=b", "@host/", "@/", "@host/db?a="} {
		f.Add(middle)
	}
	f.Fuzz(func(t *testing.T, middle string) {
		const head, tail = "s3cr3t", "hunter2"
		u, err := ParseURL("postgres://me:"+head+middle+tail+"@host:5432/db?sslmode=require", "")
		if shown := u.String(); err == nil && (strings.Contains(shown, head) || strings.Contains(shown, tail)) {
			t.Errorf("with %q in the password, the URL is shown as %s", middle, shown)
		}
	})
}
