package botauth

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxKeyFileBytes is a hundred times the size of a key.
const maxKeyFileBytes = 16 << 10

// LoadKey reads an Ed25519 private key from a file, in PEM (PKCS #8) or as a JWK,
// or the one that now signs from a copy of what a Keyring stores.
func LoadKey(name string) (ed25519.PrivateKey, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxKeyFileBytes), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	key, err := parsePrivateKey(text)
	if err != nil {
		return nil, fmt.Errorf("%s %w; make a key with 'openssl genpkey -algorithm ed25519'", name, err)
	}
	return key, nil
}

// parsePrivateKey drops the parsers' own errors, which may quote the key.
func parsePrivateKey(text []byte) (ed25519.PrivateKey, error) {
	var jwk jose.JSONWebKey
	if block, _ := pem.Decode(bytes.TrimSpace(text)); block != nil {
		jwk.Key, _ = x509.ParsePKCS8PrivateKey(block.Bytes)
	} else if keys, err := parseStored(text); err == nil {
		jwk.Key = keys.signing(time.Now())
	} else if jwk.UnmarshalJSON(text) != nil {
		return nil, errors.New("is neither PEM nor a JWK")
	}
	key, ok := jwk.Key.(ed25519.PrivateKey)
	if !ok {
		return nil, errors.New("is not an unencrypted Ed25519 private key")
	}
	if key = ed25519.NewKeyFromSeed(key.Seed()); isExampleKey(thumbprint(key.Public())) {
		return nil, errors.New("is an example key from an RFC, which anyone can sign with")
	}
	return key, nil
}
