package caddymodule

import (
	"errors"
	"net/http"

	"example.org/agentready/selfcheck"
)

// monitors runs a configuration's scheduled scans.
type monitors struct{}

func (*monitors) provision(*App) error           { return nil }
func (*monitors) start()                         {}
func (*monitors) stop()                          {}
func (*monitors) badge(*servedSite) http.Handler { return nil }

func (*App) serveHistory(http.ResponseWriter, *http.Request) error {
	return badRequest(errors.New("no scan is scheduled"))
}

func (l *loader) loadSelfcheck() error {
	if l.Selfcheck == nil {
		return nil
	}
	l.selfcheck = Selfcheck{Resolver: l.expand(l.Selfcheck.Resolver)}
	return named("selfcheck", l.selfcheck.checkResolver())
}

func (s *Selfcheck) checkResolver() error {
	return (&selfcheck.Scanner{Resolver: s.Resolver}).Validate()
}

func (*Selfcheck) checkInterval() error { return errors.New("scans cannot be scheduled yet") }
func (*Selfcheck) checkWatch() error    { return errors.New("scans cannot be scheduled yet") }
