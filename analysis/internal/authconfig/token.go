package authconfig

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// credentialID is the extra that the server makes of a token's `jti`.
const credentialID = user.CredentialIDKey

var (
	// inEveryIDToken are the claims that OpenID Connect requires, besides those that the server checks.
	inEveryIDToken = []string{"sub", "iat"}
	// fromProfile are the standard claims that an issuer leaves out for a user who has no such thing.
	fromProfile = []string{"email", "email_verified", "name", "given_name", "family_name", "preferred_username"}
	// memberships are the lists, and Keycloak's objects of lists, that issuers leave out when they are empty.
	memberships = []string{"groups", "roles", "cognito:groups", "realm_access", "resource_access"}
)

// tokensOf gives the token that an authenticator's mappings and claim rules run on, or the user that it has made of one.
func tokensOf(site *policy.Site, _ *lookup.World) []*policy.Subject {
	if site.Role == userRule {
		return []*policy.Subject{{Noun: "token", Type: userType(), Lacking: func(steps []any) policy.Absence {
			key, _ := steps[len(steps)-1].(string)
			return policy.Absence{
				Who: "a token that gives the user no such `extra`", Doubt: "there is no need if every token gives it a value",
				Harmless: key != "" && !mayHaveExtra(site.Owner, key), // checkExtraKey has more to say of it.
			}
		}}}
	}
	return []*policy.Subject{{Noun: "token", Type: claimsType(), Sparse: true, Lacking: func(steps []any) policy.Absence {
		return tokenLacking(site, steps)
	}}}
}

// tokenLacking warns only where there is a sign that a claim can be absent: just its issuer knows.
func tokenLacking(site *policy.Site, steps []any) policy.Absence {
	claim, _ := steps[len(steps)-1].(string)
	absence := policy.Absence{
		Who:      "a token with no such claim",
		Harmless: len(steps) == 1 && (slices.Contains(inEveryIDToken, claim) || slices.Contains(requiredClaims(site.Owner), claim)),
	}
	if claim != "" {
		absence.Who = "a token with no `" + claim + "`"
	}
	// What is split is a text of the issuer's own making, and not the list that goes by that name elsewhere.
	tested, split := usesOf(site, claim)
	if isList := slices.Contains(memberships, claim) && !split; !isList && !tested && !slices.Contains(fromProfile, claim) {
		absence.Doubt = "there is no need if the issuer puts it in every token"
	}
	return absence
}

// requiredClaims lists those that an authenticator names outside CEL, and rejects a token for lacking.
func requiredClaims(authenticator *source.Node) (claims []string) {
	for _, path := range []string{"claimMappings.username.claim", "claimMappings.uid.claim", "claimValidationRules.*.claim"} {
		for _, node := range policy.Descend(authenticator, path) {
			claims = append(claims, node.Str())
		}
	}
	return claims
}

// usesOf tells whether an expression of the same authenticator allows for the absence of a claim, and whether one splits it.
func usesOf(site *policy.Site, claim string) (tested, split bool) {
	sites := slices.DeleteFunc(site.Host.Sites(site.Node.Doc), func(other *policy.Site) bool { return other.Owner != site.Owner })
	for _, e := range policy.Compile(sites, 0) {
		for n := range e.Root.All() {
			if in, key := lookupAt(n); key == claim && isInClaims(in) {
				tested = tested || n.Optional || n.Name == operators.In || n.Parent != nil && n.Parent.Name == "has"
				split = split || n.Parent != nil && n.Parent.Name == "split"
			}
		}
	}
	return tested, split
}

// lookupAt takes `m.key`, `m['key']` or `'key' in m` apart. It gives nil for any other node, and for a key that is not spelt out.
func lookupAt(n *policy.Node) (in *policy.Node, key string) {
	switch {
	case n.Kind == policy.Select:
		in, key = n.Target, n.Name
	case n.Kind == policy.Index:
		in = n.Target
		key, _ = n.Args[0].StringValue()
	case n.Name == operators.In:
		in = n.Args[1]
		key, _ = n.Args[0].StringValue()
	}
	if key == "" || source.IsPlaceholder(key) {
		return nil, ""
	}
	return in, key
}

// isInClaims reports whether a node is `claims`, or a path into it. It accepts nil.
func isInClaims(n *policy.Node) bool {
	for n != nil && (n.Kind == policy.Select || n.Kind == policy.Index) {
		n = n.Target
	}
	return n.IsRoot(claimsInput.Name)
}

// extraKeys lists those that a user can have, given the list of rules about that user.
func extraKeys(userRules *source.Node) []string {
	keys := []string{credentialID}
	for _, node := range policy.Descend(userRules.Parent, "claimMappings.extra.*.key") {
		keys = append(keys, node.Str())
	}
	return keys
}

func mayHaveExtra(userRules *source.Node, key string) bool {
	return userRules.Doc.Partial || slices.ContainsFunc(extraKeys(userRules), func(other string) bool {
		return other == unescaped(key) || source.IsPlaceholder(other) || len(source.Variables(other)) > 0
	})
}
