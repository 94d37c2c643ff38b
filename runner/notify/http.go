package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/assay-dq/assay/checks/result"
)

// inChat keeps text from ending its code block, or from becoming a mention or a link. Mattermost
// finds mentions in plain text, so a zero-width space follows each @.
var inChat = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b", "`", "'")

func (t Target) payload(m message) any {
	if t.Kind == "slack" {
		return map[string]any{"text": "`" + inChat.Replace(m.subject) + "`\n```\n" + inChat.Replace(m.body()) + "\n```", "unfurl_links": false}
	}
	const mostChecks = 100
	attention := []result.Check{}
	for _, status := range []result.Status{result.Error, result.Fail, result.Warn} {
		for _, c := range m.Verdicts() {
			if c.History = nil; c.Status == status {
				attention = append(attention, c)
			}
		}
	}
	return map[string]any{
		"format": result.Format, "job": m.Job.Job, "reference_time": m.ReferenceTime, "status": m.Status, "previous_status": m.Before, "test": m.Trial,
		"subject": m.subject, "text": m.body(), "checks": attention[:min(len(attention), mostChecks)], "more": max(len(attention)-mostChecks, 0),
	}
}

// A redirect would turn the POST into a GET, which could succeed and deliver nothing.
var client = &http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func (t Target) post(m message) (func(context.Context) error, error) {
	address, err := url.Parse(strings.TrimSpace(t.URL))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("its url must be an https:// or http:// URL")
	}
	body, err := json.Marshal(t.payload(m))
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) error {
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body)) // the URL has been parsed
		request.Header.Set("Content-Type", "application/json")
		response, err := client.Do(request)
		if err != nil {
			return passing{error: errors.Unwrap(err)} // the outer error quotes the URL
		}
		defer response.Body.Close()
		err = fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
		switch code := response.StatusCode; {
		case code/100 == 2:
			return nil
		case code == http.StatusTooManyRequests, code/100 == 5:
			seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // without it, the usual wait serves
			return passing{err, time.Duration(seconds) * time.Second}
		}
		return err
	}, nil
}
