package olm

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/kube"
)

const caHashAnnotation = "olmcahash"

// A keyPair stands for the one that OLM generates, and is its own CA.
type keyPair struct{ certificate, key []byte }

func (p keyPair) hash() string { return fmt.Sprintf("%x", sha256.Sum256(p.certificate)) }

// standIn is a real pair, since the server warns of any other. Ed25519 signs without chance, so reports are the same in each run.
var standIn = sync.OnceValues(func() (keyPair, error) {
	key := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "olm-selfsigned"}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: kube.Now().Time, NotAfter: kube.Now().AddDate(2, 0, 0),
	}
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	return keyPair{
		certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		key:         pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
	}, errors.Join(certificateErr, keyErr)
})
