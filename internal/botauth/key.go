// Package botauth implements Web Bot Auth: a bot signs its requests (RFC 9421)
// and publishes its keys, and a site verifies the one with the other.
package botauth

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"
)

// Algorithms, by their names in RFC 9421, section 6.2.
const (
	algEd25519 = "ed25519"
	algRSAPSS  = "rsa-pss-sha512"
)

const (
	// maxKeys is far above the two or three keys of a rotation.
	maxKeys = 32
	// Shorter RSA keys can be broken, and longer ones make each check costly.
	minRSABits, maxRSABits = 2048, 4096
)

// exampleKeys are the thumbprints of keys whose private halves anyone can read.
var exampleKeys = []string{
	"poqkLGiymh_W0uP6PZFw-dvez3QJT5SolqXBCW38r0U", // RFC 9421, B.1.4
	"oD0HwocPBSfpNy5W3bpJeyFGY_IQ_YpqxSjQ3Yd-CLA", // RFC 9421, B.1.2
	"BHj8s0GPnMEQtkaULIM-PLgEhLBbuGUQ1vMxmBWZzEo", // RFC 9421, B.1.1
	"kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k", // RFC 8037, A.1
	"NzbLsXh8uDCcd-6MNwXF4W_7noWXFZAfHkxZsRGC9Xs", // RFC 7517, A.2
}

// publicKey is a key from an agent's directory.
type publicKey struct {
	id  string
	key crypto.PublicKey
	// notBefore and expires are in Unix seconds, or zero.
	notBefore, expires float64
}

// thumbprint returns the ID of an Ed25519 or RSA public key (RFC 7638).
func thumbprint(key crypto.PublicKey) string {
	sum, _ := (&jose.JSONWebKey{Key: key}).Thumbprint(crypto.SHA256) // fails only for other types
	return base64.RawURLEncoding.EncodeToString(sum)
}

// parseKey reads a JWK. Its kid and alg are ignored: agents disagree on both.
func parseKey(raw []byte) (key publicKey, usable bool) {
	var jwk jose.JSONWebKey
	var life struct{ Nbf, Exp float64 }
	if jwk.UnmarshalJSON(raw) != nil || json.Unmarshal(raw, &life) != nil {
		return key, false
	}
	// A key published with its private half has another type, and proves nothing.
	switch public := jwk.Key.(type) {
	case ed25519.PublicKey:
		usable = len(public) == ed25519.PublicKeySize
	case *rsa.PublicKey:
		usable = public.E > 1 && public.N.BitLen() >= minRSABits && public.N.BitLen() <= maxRSABits
	}
	if !usable {
		return key, false
	}
	return publicKey{id: thumbprint(jwk.Key), key: jwk.Key, notBefore: life.Nbf, expires: life.Exp}, true
}

// parseKeySet returns the usable keys of a JWKS.
func parseKeySet(body []byte) ([]publicKey, error) {
	var set struct{ Keys []json.RawMessage }
	if json.Unmarshal(body, &set) != nil || set.Keys == nil {
		return nil, errors.New("the answer is not a set of keys")
	}
	if len(set.Keys) > maxKeys {
		return nil, errors.New("the directory has too many keys")
	}
	var keys []publicKey
	for _, raw := range set.Keys {
		if key, usable := parseKey(raw); usable {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func isExampleKey(id string) bool { return slices.Contains(exampleKeys, id) }

func (k publicKey) validAt(now time.Time) bool {
	return k.notBefore <= float64(now.Add(clockSkew).Unix()) && (k.expires == 0 || k.expires >= float64(now.Unix()))
}

// signed reports whether signature is the key's over base. The key's type
// decides the algorithm, and alg may only agree.
func (k publicKey) signed(base, signature []byte, alg string) bool {
	switch key := k.key.(type) {
	case ed25519.PublicKey:
		return (alg == "" || alg == algEd25519) && ed25519.Verify(key, base, signature)
	case *rsa.PublicKey:
		sum := sha512.Sum512(base)
		return (alg == "" || alg == algRSAPSS) &&
			rsa.VerifyPSS(key, crypto.SHA512, sum[:], signature, &rsa.PSSOptions{SaltLength: sha512.Size}) == nil
	}
	return false
}
