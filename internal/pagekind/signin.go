package pagekind

import (
	"net/url"
	"slices"
	"strings"
)

var (
	// signInNames name the form itself.
	signInNames = setOf(`login logon signin signon wplogin userlogin servicelogin weblogin anmelden anmeldung einloggen connexion
		seconnecter inloggen iniciarsesion accedi entrar zaloguj`)
	// signInSubjects name the machinery, which manuals describe too.
	signInSubjects = setOf("sso saml oauth oidc openid openidconnect auth authorize authenticate")
)

// maxSignInExtras is how many other words a sign-in page's name may have, as
// in staff-portal-login. More make a sentence, such as why-we-dropped-sso.
const maxSignInExtras = 2

// IsSignIn reports whether a path is that of a sign-in page.
func IsSignIn(path string) bool {
	segments := segmentsOf(path)
	if len(segments) == 0 {
		return false
	}
	// An application mounted at /docs or /help has its form there too.
	if signInNames[strings.Join(segments[len(segments)-1].words, "")] {
		return true
	}
	if i := slices.IndexFunc(segments, func(s segment) bool { return manualFolders[s.name] }); i >= 0 {
		segments = segments[:i]
	}
	return namesSignIn(segments)
}

// IsSignInTarget reports whether a visitor who was redirected to an address was
// sent there to sign in. The page there may have a password field. That alone
// proves nothing, as a shop has one in its menu, but no shop is reached with a return address.
func IsSignInTarget(to *url.URL, password bool) bool {
	return IsSignInAt(to) || password && (to.RawQuery != "" || namesSignIn(segmentsOf(to.Path)))
}

func namesSignIn(segments []segment) bool {
	for i, s := range segments {
		words := slices.DeleteFunc(slices.Clone(s.words), isNumber)
		for start := range min(len(words), maxSignInExtras+1) {
			n := max(signInNames.edge(words[start:]), signInSubjects.edge(words[start:]))
			if n > 0 && len(words)-n <= maxSignInExtras {
				return true
			}
		}
		if s.name == "password" && i == len(segments)-1 ||
			s.name == "new" && i > 0 && strings.HasSuffix(strings.TrimSuffix(segments[i-1].name, "s"), "session") {
			return true
		}
	}
	return false
}

func isNumber(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

// IsSignInAt is IsSignIn for an address whose query may name the page, as in ?do=login.
func IsSignInAt(u *url.URL) bool {
	return IsSignIn(u.Path) || slices.ContainsFunc(Parameters(u.RawQuery), func(p Parameter) bool {
		names := segmentsOf(p.Value)
		return (p.Role() == Names || p.Role() == Acts || p.Name == "title") && len(names) > 0 && signInNames.edge(names[len(names)-1].words) > 0 &&
			len(names[len(names)-1].words) <= 1+maxSignInExtras
	})
}
