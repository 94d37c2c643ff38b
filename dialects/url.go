package dialects

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

// URL is a connection URL. It knows its secrets, and never prints them.
type URL struct {
	Scheme string
	User   *url.Userinfo
	// Address is the hosts and the path, as they were written.
	Address string
	Query   url.Values
}

var (
	urlShape        = regexp.MustCompile(`(?s)^([A-Za-z][A-Za-z0-9+]*)://(?:([^/?#]*)@)?([^?#]*)(?:\?([^#]*))?$`)
	errBadURL       = errors.New("the URL is malformed; it should look like scheme://user:password@host:port/database, with # / ? % @ in a password or an option written as %23 %2F %3F %25 %40")
	optionInAddress = regexp.MustCompile(`[;&]\w+=`)
	strayAtSign     = regexp.MustCompile(`(?:^|&)[^=&]*@`)
	plainHosts      = regexp.MustCompile(`^(?:(?:[\w.%-]*|\[[^\]]*\])(?::\d+)?,?)*(?:/|$)`)
)

// SecretName matches the names of options and variables whose values must not be shown or stored.
var SecretName = regexp.MustCompile(`(?i)passw|pass$|pwd|secret|token|credential|(?:api|access|private|ssl)[_.-]?key$`)

var credentials = regexp.MustCompile(`(?i)(?:^|[?&; ])\w*(?:password|pwd|token) *=|:(?://|[^/\\]).*@`)

// Misplaced refuses, without quoting it, a name or a path that looks like a URL or a connection string with a secret in it.
func Misplaced(text string) error {
	if _, err := os.Stat(text); err != nil && credentials.MatchString(text) {
		return errBadURL
	}
	return nil
}

// ParseURL reads a connection URL. Its errors quote no part of it. A password, if given,
// replaces the URL's own. It is apart from url.Parse, which refuses a list of hosts.
func ParseURL(text, password string) (URL, error) {
	parts := urlShape.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil || passwordRunsOn(parts[2], parts[3], parts[4]) || optionInAddress.MatchString(parts[3]) {
		return URL{}, errBadURL
	}
	u := URL{Scheme: strings.ToLower(parts[1]), Address: parts[3]}
	rawUser, rawPassword, _ := strings.Cut(parts[2], ":")
	user, userErr := url.PathUnescape(rawUser)
	ownPassword, passwordErr := url.PathUnescape(rawPassword)
	query, queryErr := url.ParseQuery(strings.ReplaceAll(parts[4], ";", "%3B"))
	if errors.Join(userErr, passwordErr, queryErr) != nil {
		return URL{}, errBadURL
	}
	if u.Query, password = query, cmp.Or(password, ownPassword); password != "" {
		u.User = url.UserPassword(user, password)
	} else if user != "" {
		u.User = url.User(user)
	}
	return u, nil
}

// passwordRunsOn reports whether an @ after the host could be the end of a password, in which a / or ? has ended the host early.
func passwordRunsOn(user, address, query string) bool {
	if strings.Contains(address, "@") && !strings.HasPrefix(address, "/") || strayAtSign.MatchString(query) {
		return true
	}
	return strings.Contains(user, ":") && strings.Contains(address+query, "@") || strings.Contains(query, "@") && !plainHosts.MatchString(address)
}

// String prints the URL without its password and options.
func (u URL) String() string {
	if u.User != nil {
		u.User = url.User(u.User.Username())
	}
	u.Query = nil
	return u.DSN(u.Scheme)
}

// DSN prints the whole URL, secrets included, under the scheme that a driver expects.
func (u URL) DSN(scheme string) string {
	dsn := scheme + "://"
	if u.User != nil {
		dsn += u.User.String() + "@"
	}
	if dsn += u.Address; len(u.Query) > 0 {
		dsn += "?" + strings.ReplaceAll(u.Query.Encode(), "+", "%20")
	}
	return dsn
}

// Redact blanks the URL's secrets, and those among the settings, wherever they appear in a text.
func (c Config) Redact(text string) string {
	password, _ := c.URL.User.Password()
	secrets := []string{password, strings.TrimPrefix(url.UserPassword("", password).String(), ":")}
	for name, values := range c.URL.Query {
		for _, value := range values {
			if SecretName.MatchString(name) || strings.Contains(value, "://") {
				secrets = append(secrets, value, strings.ReplaceAll(url.QueryEscape(value), "+", "%20"))
			}
		}
	}
	for name, value := range c.Settings {
		if SecretName.MatchString(name) {
			secrets = append(secrets, value)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}
