package site

import (
	"context"
	"net/http"
	"net/url"
	"testing"
)

func TestHomeAccess(t *testing.T) {
	redirect := func(status int, to string) answer {
		return answer{status: status, header: http.Header{"Location": {to}}}
	}
	form := answer{status: http.StatusOK, body: []byte(`<form><input name="p" TYPE='password'></form>`)}
	for name, c := range map[string]struct {
		home answer
		want access
	}{
		"a page with a login form in its menu": {form, accessOpen},
		"no home page":                         {answer{status: http.StatusNotFound}, accessOpen},
		"a language":                           {redirect(http.StatusFound, "/en/"), accessOpen},
		"an author's page":                     {redirect(http.StatusFound, "/authors/"), accessOpen},
		"a challenge":                          {answer{status: http.StatusUnauthorized}, accessRefused},
		"a login":                              {redirect(http.StatusFound, "/users/sign_in"), accessRefused},
		"WordPress's login":                    {redirect(http.StatusFound, "/wp-login.php?redirect_to=/"), accessRefused},
		"a login in another language":          {redirect(http.StatusFound, "/inloggen?verder=/"), accessRefused},
		"a sign-on service":                    {redirect(http.StatusFound, "https://id.example/start?client=1"), accessRefused},
		"a loop":                               {redirect(http.StatusMovedPermanently, "/"), accessRefused},
		"another host":                         {redirect(http.StatusFound, "https://www.shop.example/"), accessMoved},
		"an outage":                            {answer{status: http.StatusBadGateway}, accessUnknown},
	} {
		get := func(_ context.Context, target *url.URL, _ string) (*answer, error) {
			if target.Path == "/" {
				return new(c.home), nil
			}
			return new(form), nil
		}
		got, err := visitHome(t.Context(), get, &url.URL{Scheme: "https", Host: "shop.example", Path: "/"})
		if got.access != c.want || (err != nil) != (c.want == accessUnknown) {
			t.Errorf("%s: %v, %v; want %v", name, got, err, c.want)
		}
	}
}
