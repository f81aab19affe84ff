package botauth

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func privateJWK(key ed25519.PrivateKey) string {
	return jwk(key, `,"d":"`+base64.RawURLEncoding.EncodeToString(key.Seed())+`"`)
}

func TestLoadKey(t *testing.T) {
	der, _ := x509.MarshalPKCS8PrivateKey(botKey)
	asPEM := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(asPEM)
	for text, fault := range map[string]string{
		asPEM: "", wide: "", "\ufeff" + strings.ReplaceAll(asPEM, "\n", " \r\n"): "", "\n  " + asPEM: "",
		privateJWK(botKey): "", "\ufeff " + privateJWK(botKey) + "\r\n": "",
		jwk(botKey, ""): "not an unencrypted Ed25519 private key",
		"":              "neither PEM nor a JWK",
	} {
		name := filepath.Join(t.TempDir(), "key")
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		key, err := LoadKey(name)
		if fault == "" && !botKey.Equal(key) || fault != "" && (err == nil || !strings.Contains(err.Error(), fault)) {
			t.Errorf("%q: got %v, want the fault %q", text, err, fault)
		}
	}
}
