package selfcheck_test

import "testing"

func TestOAuthDiscovery(t *testing.T) {
	testCheck(t, "oauth-discovery", map[string]fixture{
		"OpenID":            {changes: site{issuerPath: nil, "/.well-known/openid-configuration": jsonFile(`{"issuer": "` + origin + `/"}`)}, want: passes},
		"an outside issuer": {changes: jsonAt(issuerPath, `{"issuer": "https://login.example"}`), want: passes, warns: "discard"},
		"no issuer":         {changes: jsonAt(issuerPath, `{"token_endpoint": "/token"}`), want: malformed},
		"no URL":            {changes: jsonAt(issuerPath, `{"issuer": "none"}`), want: malformed, says: "not a URL"},
		"in capitals":       {changes: jsonAt(issuerPath, `{"ISSUER": "`+origin+`"}`), want: malformed, says: "letter case"},
		"no login":          {changes: site{issuerPath: nil}, want: absent, fix: "publish nothing for a login that does not exist"},
	})
}

func TestOAuthProtectedResource(t *testing.T) {
	naming := func(resource string) site {
		return jsonAt(resourcePath, `{"resource": "`+resource+`", "authorization_servers": ["https://login.example"]}`)
	}
	testCheck(t, "oauth-protected-resource", map[string]fixture{
		"a trailing slash":   {changes: naming(origin + "/"), want: passes, warns: "exactly"},
		"a path":             {changes: naming(origin + "/mcp"), want: passes, warns: "exactly"},
		"another site":       {changes: naming("http://other.example"), want: malformed, says: "not this site"},
		"a longer host name": {changes: naming(origin + ".other.example"), want: malformed},
		"no URL":             {changes: jsonAt(resourcePath, `{"resource": "`+origin+`", "authorization_servers": ["none"]}`), want: malformed},
		"no servers":         {changes: jsonAt(resourcePath, `{"resource": "`+origin+`", "authorization_servers": []}`), want: malformed, says: "authorization_servers"},
	})
}

func TestAuthMD(t *testing.T) {
	alone := func(body string) site { return site{resourcePath: nil, "/auth.md": text(body)} }
	testCheck(t, "auth-md", map[string]fixture{
		"backed by metadata":    {want: passes},
		"an address":            {changes: alone("\ufeff---\r\ntitle: x\r\n---\r\n# Bikes AUTH.md\r\n\r\nAgents register at https://site.example/agents.\r\n"), want: passes},
		"a section":             {changes: alone("auth.md\n===\n\n## Registration\n\n```\nPOST /agents\n```\n"), want: passes},
		"a lower heading":       {changes: site{"/auth.md": text("## auth.md\n")}, want: passes, warns: "first level"},
		"nothing to do":         {changes: alone("# auth.md\n\nThere is no registration. Read https://site.example/guide.\n"), want: malformed},
		"no sign-up":            {changes: alone("# auth.md\n\nThere is no sign-up here. See /about.\n"), want: malformed},
		"neither word":          {changes: alone("# auth.md\n\nWe don’t offer registration or signup. See /about.\n"), want: malformed},
		"sign-up is off":        {changes: alone("# auth.md\n\nSign-ups are disabled. See /about.\n"), want: malformed},
		"an empty section":      {changes: alone("# auth.md\n\n## Registration\n\nNot available. See /about.\n"), want: malformed},
		"no key yet":            {changes: alone("# auth.md\n\nNo key? Sign up at /agents.\n"), want: passes},
		"not yet registered":    {changes: alone("# auth.md\n\nIf you are not registered, sign up at /agents.\n"), want: passes},
		"without a key":         {changes: alone("# auth.md\n\nAgents without a key register at /agents.\n"), want: passes},
		"an unrelated address":  {changes: alone("# auth.md\n\nRegister by post.\n\n## Terms\n\nSee /terms.\n"), want: malformed},
		"a heading inside code": {changes: site{"/auth.md": text("```\n# auth.md\n```\n")}, want: malformed, says: "no heading"},
		"a page":                {changes: site{"/auth.md": html("<h1>auth.md</h1>")}, want: absent},
		"metadata out of reach": {changes: site{resourcePath: hangUp}, want: couldNotRun},
	})
}
