package selfcheck

import "slices"

const (
	keyDirectoryPath = "/.well-known/http-message-signatures-directory"
	keyDirectoryType = "application/http-message-signatures-directory+json"
	unlessNoBot      = "If the site runs no bot, remove the file. Otherwise "
)

var webBotAuth = rule{
	id: "web-bot-auth", group: groupRules, title: "Web Bot Auth keys", counts: whenPassed, effort: effortFile,
	source: "draft-ietf-webbotauth-httpsig-protocol-01",
	run:    judged(at(keyDirectoryPath), judgeWebBotAuth),
	fix: either(
		unlessNoBot+"serve the bot's public keys in its place:"+directive(manifestLine(keyDirectoryPath)),
		unlessNoBot+"publish the bot's public keys, sent as "+keyDirectoryType+":"+
			paste("json", `{"keys": [{"kty": "OKP", "crv": "Ed25519", "x": "<the public key in base64url>"}]}`)),
}

type publicKey struct {
	Kty string `json:"kty"`
	X   string `json:"x"`
	N   string `json:"n"`
	D   string `json:"d"`
}

func judgeWebBotAuth(_ site, doc document) finding {
	var directory struct {
		Keys []publicKey `json:"keys"`
	}
	if f, ok := doc.decode(&directory); !ok {
		if f.status == Fail && f.cause != Malformed {
			return notApplicable("There is no key directory, which only a site that runs a bot needs.").from(doc.Response)
		}
		return f
	}
	keys := slices.DeleteFunc(directory.Keys, func(k publicKey) bool { return k.Kty == "" || k.X+k.N == "" })
	switch {
	case len(keys) == 0:
		return doc.malformed("has no public key in a keys array")
	case slices.ContainsFunc(keys, func(k publicKey) bool { return k.D != "" }):
		return doc.malformed("gives away a private key").fixedBy("Anyone can now sign as your bot. Make a new key, and publish it without its d member.")
	}
	f := doc.passes("The key directory has "+count(len(keys), "key")+".", keyDirectoryType)
	if doc.Redirects > 0 {
		f.warn("The directory is behind a redirect, which verifiers do not follow.")
	}
	return f
}
