//go:build interop

package dnsaid

import (
	"fmt"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// unboundConfig knows two zones, one of them signed, and asks nobody else.
const unboundConfig = `server:
	interface: %s
	outgoing-interface: 127.0.0.1
	do-ip6: no
	do-not-query-address: 0.0.0.0/0
	username: ""
	chroot: ""
	directory: "."
	pidfile: ""
	use-syslog: no
	trust-anchor-file: %s.ds
auth-zone:
	name: signed.example
	zonefile: signed.example.signed
	for-downstream: no
auth-zone:
	name: unsigned.example
	zonefile: unsigned.example
	for-downstream: no
`

func TestUnboundValidatesThePrintedRecords(t *testing.T) {
	dir := t.TempDir()
	write := func(name, content string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir, cmd.Stderr = dir, t.Output()
		return cmd
	}
	for _, host := range []string{"signed.example", "unsigned.example"} {
		records, err := Records(&url.URL{Host: host}, true)
		if err != nil {
			t.Fatal(err)
		}
		write(host, fmt.Sprintf("$ORIGIN %s.\n@ 60 IN SOA ns admin 1 60 60 60 60\n@ 60 IN NS ns\n%s", host, records))
	}
	printed, err := command("ldns-keygen", "-a", "ED25519", "-k", "signed.example").Output()
	if err != nil {
		t.Fatal(err)
	}
	key := strings.TrimSpace(string(printed))
	if err := command("ldns-signzone", "signed.example", key).Run(); err != nil {
		t.Fatal(err)
	}
	free := httptest.NewServer(nil)
	resolver := Resolver{free.Listener.Addr().String()}
	free.Close()
	write("unbound.conf", fmt.Sprintf(unboundConfig, strings.Replace(resolver[0], ":", "@", 1), key))
	unbound := command("unbound", "-d", "-c", "unbound.conf")
	if err := unbound.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unbound.Wait() })

	for host, validated := range map[string]bool{"signed.example": true, "unsigned.example": false} {
		answers := resolver.Lookup(t.Context(), host)
		for start := time.Now(); slices.ContainsFunc(answers, func(a Answer) bool { return a.Err != nil }); {
			if time.Since(start) > 30*time.Second {
				t.Fatalf("Unbound gives no answer: %+v", answers)
			}
			time.Sleep(50 * time.Millisecond)
			answers = resolver.Lookup(t.Context(), host)
		}
		if index := answers[0]; len(index.Services) != 1 || index.Validated != validated {
			t.Errorf("%s: got %+v, want one record with validated=%v", host, index, validated)
		}
	}
}
