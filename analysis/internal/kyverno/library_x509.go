package kyverno

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"

	"github.com/preadmit/preadmit/analysis/internal/kube"
)

var certificateFunctions = []function{{
	names: "x509.decode", parameters: texts("pem"), result: cel.DynType, call: decodePEM,
	doc: "The fields of a certificate or a signing request with an RSA key, under Go's names for them, such as `DNSNames`.",
}}

// withheldFields are those of Go's certificate that Kyverno does not pass on.
var withheldFields = strings.Fields(`RawSignatureAlgorithm SignatureAlgorithm Version Subject UnhandledCriticalExtensions UnknownExtKeyUsage
	SubjectKeyId URIs Policies PolicyMappings InhibitAnyPolicy InhibitAnyPolicyZero InhibitPolicyMapping InhibitPolicyMappingZero
	RequireExplicitPolicy RequireExplicitPolicyZero`)

func decodePEM(args arguments) (any, error) {
	block, _ := pem.Decode([]byte(args.text(0)))
	switch {
	case block == nil:
		return nil, errors.New("failed to decode PEM block")
	case block.Type == "CERTIFICATE REQUEST":
		signingRequest, err := x509.ParseCertificateRequest(block.Bytes)
		if err != nil {
			return nil, err
		}
		return fieldsWithKey(signingRequest, signingRequest.PublicKey)
	case block.Type != "CERTIFICATE":
		return nil, errors.New("PEM block neither contains a CERTIFICATE or CERTIFICATE REQUEST")
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil, err
	}
	fields, err := fieldsWithKey(certificate, certificate.PublicKey)
	maps.DeleteFunc(fields, func(name string, _ any) bool { return slices.Contains(withheldFields, name) })
	return fields, err
}

func fieldsWithKey(parsed, key any) (fields map[string]any, err error) {
	public, isRSA := key.(*rsa.PublicKey)
	if !isRSA {
		return nil, errors.New("certificate should use rsa algorithm")
	}
	// The modulus is too large for a number of JSON, so the key is taken apart.
	var raw map[string]json.RawMessage
	if err := kube.ViaJSON(parsed, &raw); err != nil {
		return nil, err
	}
	delete(raw, "PublicKey")
	if err := kube.ViaJSON(raw, &fields); err != nil {
		return nil, err
	}
	fields["PublicKey"] = map[string]any{"N": public.N.String(), "E": float64(public.E)}
	return fields, nil
}
