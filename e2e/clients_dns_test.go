//go:build interop

package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// startUnbound starts a validating resolver that holds shop.example with the
// given records, and can ask nobody else. It returns its address.
func startUnbound(t *testing.T, records string, signed bool) string {
	t.Helper()
	dir, port := t.TempDir(), freePort(t)
	run := func(program string, args ...string) string {
		cmd := exec.Command(program, args...)
		cmd.Dir = dir
		printed, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", program, err, printed)
		}
		return strings.TrimSpace(string(printed))
	}
	writeFiles(t, dir, map[string]string{"zone": `shop.example. 3600 IN SOA ns.shop.example. owner.shop.example. 1 3600 600 86400 60
shop.example. 3600 IN NS ns.shop.example.
ns.shop.example. 3600 IN A 127.0.0.1
` + records})
	zone, anchor := "zone", ""
	if signed {
		key := run("ldns-keygen", "-a", "ECDSAP256SHA256", "-k", "shop.example")
		run("ldns-signzone", "zone", key)
		zone, anchor = "zone.signed", "trust-anchor-file: "+key+".ds"
	}
	writeFiles(t, dir, map[string]string{"unbound.conf": fmt.Sprintf(`server:
	interface: 127.0.0.1@%s
	outgoing-interface: 127.0.0.1
	do-ip6: no
	directory: %q
	chroot: ""
	username: ""
	pidfile: ""
	use-syslog: no
	module-config: "validator iterator"
	trust-anchor-signaling: no
	local-zone: "." refuse
	local-zone: "shop.example." transparent
	%s
auth-zone:
	name: shop.example.
	zonefile: %s
	for-downstream: no
	for-upstream: yes
	fallback-enabled: no
`, port, dir, anchor, zone)})
	cmd := exec.Command("unbound", "-d", "-c", "unbound.conf")
	cmd.Dir = dir
	startProcess(t, cmd, listening(port))
	return "127.0.0.1:" + port
}

func TestPrintedRecordsPassOnceSigned(t *testing.T) {
	t.Parallel()
	s := prepareCaddy(t, setup{origin: startOrigin(t, workshop())})
	printed, complaint, status := s.run(t, "agent-ready", "dns", "shop.example")
	if status != 0 {
		t.Fatal(complaint)
	}
	failing := append([]string{"dns-aid"}, signInChecks...)

	s.writeCaddyfile(t, namedSite(startUnbound(t, "", true), "webmcp", ""))
	s.start(t)
	fix := strings.Split(wantFailures(t, s, 73, failing...).Check("dns-aid").Fix, "```")
	if len(fix) != 3 {
		t.Fatalf("the fix has nothing to paste: %q", fix)
	}
	_, pasted, _ := strings.Cut(fix[1], "\n")

	s.reload(t, namedSite(startUnbound(t, printed, false), "webmcp", ""))
	if check := wantFailures(t, s, 73, failing...).Check("dns-aid"); !strings.Contains(check.Fix, "DNSSEC") || !strings.Contains(check.Summary, "has an SVCB record") {
		t.Errorf("for an unsigned zone: %s %s", check.Summary, check.Fix)
	}
	for _, records := range []string{printed, pasted} {
		s.reload(t, namedSite(startUnbound(t, records, true), "webmcp", ""))
		wantFailures(t, s, 80, signInChecks...)
	}
}
