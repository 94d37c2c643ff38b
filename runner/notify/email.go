package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"net/url"
	"os"
	"strconv"

	"github.com/wneessen/go-mail"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/runner/report"
)

func (t Target) mail(m message) (func(context.Context) error, error) {
	address, err := dialects.ParseURL(t.URL, t.Password)
	if err != nil {
		return nil, err
	}
	server, err := mailServer(dialects.Config{URL: address, Dir: t.Dir})
	if err != nil {
		return nil, err
	}
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	letter.Subject(m.subject)
	letter.SetBodyString(mail.TypeTextPlain, m.subject+"\n\n"+m.body()+"\n")
	errs := []error{letter.From(t.From), letter.To(t.To...)}
	for _, ending := range t.Attach {
		var file bytes.Buffer
		errs = append(errs, report.Formats[ending](&file, []*result.Job{m.Job}), letter.AttachReader(report.FileName(m.Job.Job)+"."+ending, &file))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return func(ctx context.Context) error {
		err := server.DialAndSendWithContext(ctx, letter)
		if err == nil || letter.IsDelivered() {
			return nil
		}
		shown := errors.New(dialects.Config{URL: address}.Redact(err.Error()))
		refusal, refused := errors.AsType[*mail.SendError](err)
		reply, replied := errors.AsType[*textproto.Error](err)
		if _, unreachable := errors.AsType[*net.OpError](err); unreachable || refused && refusal.IsTemp() || replied && reply.Code/100 == 4 {
			return passing{error: shown}
		}
		return shown
	}, nil
}

// mailServer insists on TLS, unless the server is on this machine or the URL says tls=none.
func mailServer(config dialects.Config) (*mail.Client, error) {
	config.ResolvePaths("ca")
	address := config.URL
	place, err := url.Parse("//" + address.Address)
	port, known := map[string]int{"smtp": 587, "smtps": 465}[address.Scheme]
	if err != nil || !known {
		return nil, errors.New("its url must look like smtp://user:password@host:587, or smtps:// for TLS from the start")
	}
	if place.Port() != "" {
		port, _ = strconv.Atoi(place.Port()) // it has been parsed
	}
	host := place.Hostname()
	secure := &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}
	if path := address.Query.Get("ca"); path != "" {
		pem, err := os.ReadFile(path)
		if secure.RootCAs = x509.NewCertPool(); err != nil || !secure.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s is not a file of PEM certificates", path)
		}
	}
	options := []mail.Option{mail.WithPort(port), mail.WithTimeout(timeout), mail.WithTLSConfig(secure)}
	auth := mail.SMTPAuthAutoDiscover
	switch {
	case address.Scheme == "smtps":
		options = append(options, mail.WithSSL())
	case address.Query.Get("tls") == "none":
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	case host == "localhost" || net.ParseIP(host).IsLoopback():
		options, auth = append(options, mail.WithTLSPolicy(mail.TLSOpportunistic)), mail.SMTPAuthPlain
	}
	if password, given := address.User.Password(); given {
		options = append(options, mail.WithSMTPAuth(auth), mail.WithUsername(address.User.Username()), mail.WithPassword(password))
	}
	return mail.NewClient(host, options...)
}
