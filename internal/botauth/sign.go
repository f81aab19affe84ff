package botauth

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/dunglas/httpsfv"
)

const (
	requestTag   = "web-bot-auth"
	requestLabel = "sig1"
	// requestLife is short, since a signature can be replayed until it expires.
	requestLife = time.Minute
	// backdating satisfies verifiers that allow for no difference between clocks.
	backdating = 5 * time.Second
	// nonceBytes is the one length that Cloudflare's library accepts.
	nonceBytes = 64
)

// Form is a way to write Signature-Agent, on which the drafts disagree.
type Form string

const (
	// Legacy is "https://example.com", which CDNs verify.
	Legacy Form = "legacy"
	// Dictionary is sig1="https://example.com", as in the drafts up to -00.
	Dictionary Form = "dictionary"
	// DirectoryURL is Dictionary with the directory's whole URL, as in draft -01.
	DirectoryURL Form = "directory_url"
)

// ParseForm returns the form with that name, or Legacy for "".
func ParseForm(name string) (Form, error) {
	switch form := cmp.Or(Form(strings.ToLower(name)), Legacy); form {
	case Legacy, Dictionary, DirectoryURL:
		return form, nil
	}
	return "", fmt.Errorf("%q is not a form of Signature-Agent; use %s, %s or %s", name, Legacy, Dictionary, DirectoryURL)
}

// Signer signs requests in one agent's name. It is safe for concurrent use.
type Signer struct {
	key ed25519.PrivateKey
	// agent is the value of Signature-Agent, and covered the component for it.
	agent   string
	covered httpsfv.Item
}

// NewSigner returns a signer for the agent at an origin, or at the URL of its keys.
func NewSigner(key ed25519.PrivateKey, agent string, form Form) (*Signer, error) {
	from, err := parseSource(strings.TrimSpace(agent), "")
	if err != nil {
		return nil, fmt.Errorf("%w; write it like https://example.com", err)
	}
	address := from.url.String()
	if form != DirectoryURL && from.host() != "" {
		address = strings.TrimSuffix(address, DirectoryPath)
	}
	s := &Signer{key: key, covered: httpsfv.NewItem("signature-agent")}
	if s.agent, err = httpsfv.Marshal(httpsfv.NewItem(address)); err != nil {
		return nil, fmt.Errorf("the agent's address must be ASCII: %w", err)
	}
	if form != Legacy {
		s.agent = requestLabel + "=" + s.agent
		s.covered.Params.Add("key", requestLabel)
	}
	return s, nil
}

// Sign sets the signature fields of an outgoing request, replacing any that it has.
func (s *Signer) Sign(req *http.Request) error {
	nonce := make([]byte, nonceBytes)
	_, _ = rand.Read(nonce) // never fails
	input := newInput(s.key, requestTag, requestLife,
		httpsfv.NewItem("@authority"), httpsfv.NewItem("@method"), httpsfv.NewItem("@path"), s.covered)
	input.Params.Add("nonce", base64.StdEncoding.EncodeToString(nonce))

	req.Header.Del(fieldInput)
	req.Header.Del(fieldSignature)
	req.Header.Set(fieldAgent, s.agent)
	return message{
		origin: Origin{req.URL.Scheme, cmp.Or(req.Host, req.URL.Host)},
		method: cmp.Or(req.Method, http.MethodGet), target: req.URL.RequestURI(), header: req.Header,
	}.sign(s.key, requestLabel, input)
}

func newInput(key ed25519.PrivateKey, tag string, life time.Duration, components ...httpsfv.Item) httpsfv.InnerList {
	now, parameters := time.Now(), httpsfv.NewParams()
	parameters.Add("created", now.Add(-backdating).Unix())
	parameters.Add("expires", now.Add(life).Unix())
	parameters.Add("keyid", thumbprint(key.Public()))
	parameters.Add("alg", algEd25519)
	parameters.Add("tag", tag)
	return httpsfv.InnerList{Items: components, Params: parameters}
}

// sign adds a signature to those in the message's header.
func (m message) sign(key ed25519.PrivateKey, label string, input httpsfv.InnerList) error {
	base, err := m.base(input)
	if err != nil {
		return err
	}
	parameters, _ := httpsfv.Marshal(input) // as it was for the base
	addMember(m.header, fieldInput, label+"="+parameters)
	addMember(m.header, fieldSignature, label+"="+byteSequence(ed25519.Sign(key, base)))
	return nil
}

// addMember keeps a field on one line, since some readers take only the first.
func addMember(header http.Header, name, member string) {
	header.Set(name, strings.Join(append(header.Values(name), member), ", "))
}

func byteSequence(data []byte) string { return ":" + base64.StdEncoding.EncodeToString(data) + ":" }
