//go:build interop

package e2e

import (
	"os/exec"
	"strconv"
	"testing"
)

// BenchmarkLoadBesideNode's baseline is npm's markdown-for-agents in a small proxy.
func BenchmarkLoadBesideNode(b *testing.B) {
	behind := startLoadOrigin(b)
	ours := startSite(b, behind, proxied(""))
	ours.awaitCrawl(b)
	port := freePort(b)
	startProcess(b, exec.Command("node", "testdata/node-proxy/proxy.js", port, behind.address), listening(port))

	cold := ours.load("/changing", asMarkdown, "text/markdown")
	peer := cold
	peer.visitor = ours.at("http://127.0.0.1:" + port)
	peer.usage = func() (seconds, allocations float64) {
		seconds, _ = strconv.ParseFloat(peer.get("/cpu").body, 64)
		return seconds, 0
	}
	compare(b, cold, peer)
}
