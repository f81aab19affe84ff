package selfcheck

import (
	"net/url"
	"testing"
)

// The decisions are tested by themselves, so that nothing is dialled.
func TestWhereTheHomePageMayLead(t *testing.T) {
	for _, tc := range []struct {
		target, next  string
		pinned        bool
		own, sameSite bool
	}{
		{target: "http://example.com", next: "https://EXAMPLE.com/en/", own: true, sameSite: true},
		{target: "https://example.com", next: "https://www.example.com", sameSite: true},
		{target: "https://www.example.co.uk", next: "https://example.co.uk", sameSite: true},
		{target: "https://example.com", next: "https://example.com:8443", sameSite: true},
		{target: "https://example.com", next: "https://notexample.com"},
		{target: "https://a.github.io", next: "https://b.github.io"},
		{target: "http://127.0.0.1:8080", next: "http://127.0.0.1:2019"},
		{target: "https://example.com", next: "https://example.com:443/a", pinned: true, own: true, sameSite: true},
		{target: "https://example.com", next: "https://www.example.com", pinned: true, own: true, sameSite: true},
		{target: "http://www.example.com:8080", next: "http://example.com:8080", pinned: true, own: true, sameSite: true},
		{target: "https://example.com", next: "https://www.example.com:2019", pinned: true},
		{target: "https://example.com", next: "https://shop.example.com", pinned: true},
	} {
		target, _ := url.Parse(tc.target)
		next, _ := url.Parse(tc.next)
		r := router{target: target, pinned: tc.pinned}
		if sameSite, own := r.followHome(next), r.isOwn(next); own != tc.own || sameSite != tc.sameSite {
			t.Errorf("%+v: got own=%v, sameSite=%v", tc, own, sameSite)
		}
	}
}
