package authconfig

import (
	"strings"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	configv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	"k8s.io/kubernetes/pkg/kubeapiserver/authorizer/modes"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func checkAuthentication(r *policy.Review) {
	checkAPIVersion(r, release.AuthenticationV1)
	checkNewField(r, "anonymous", release.AnonymousEndpoints)
	checkNewField(r, "jwt.*.issuer.egressSelectorType", release.IssuerEgress)
	for _, e := range r.Expressions {
		checkKeys(r, e)
		checkNumbers(r, e)
		checkLists(r, e)
	}
}

func checkAuthorization(r *policy.Review) {
	checkAPIVersion(r, release.AuthorizationV1)
	checkNewField(r, "authorizers.*.webhook.cacheAuthorizedRequests", release.WebhookCacheSwitches)
	checkNewField(r, "authorizers.*.webhook.cacheUnauthorizedRequests", release.WebhookCacheSwitches)
	for _, authorizer := range policy.Descend(r.Doc.Root, "authorizers.*") {
		checkName(r, authorizer)
		// The validation takes this type, and the code after it reads the path that only the other type has.
		node := authorizer.At("webhook", "connectionInfo", "type")
		if node.Str() == configv1.AuthorizationWebhookConnectionInfoTypeInCluster {
			r.Report(diag.New(diag.InvalidDocument, node.Head(),
				"kube-apiserver crashes at its start on `%s`; use `KubeConfigFile`, with a `kubeConfigFile`", node.Text))
		}
	}
	for _, e := range r.Expressions {
		checkKeys(r, e)
	}
}

func checkAPIVersion(r *policy.Review, stable release.Difference) {
	node := r.Doc.Root.Get("apiVersion")
	written, ok := node.Known()
	if !ok {
		return
	}
	var d diag.Diagnostic
	switch kind := kubeschema.FromAPIVersionAndKind(written, r.Doc.Kind); {
	case !scheme().Recognizes(kind):
		d = diag.New(diag.InvalidDocument, node.Location(), "%s has no version `%s`", kind.Kind, kind.Version)
	case kind.Version == "v1" && lacks(r, stable):
		d = tooNew(r, node.Location(), stable)
	default:
		return
	}
	version := "v1"
	if r.Targets&stable.Older() != 0 {
		version = "v1beta1"
	}
	if d.Code == diag.InvalidDocument {
		d.Message += "; use `" + version + "`"
	}
	r.Report(d.WithFix(diag.Fix{Title: "Use " + version, Edits: node.SetText(configv1.GroupName + "/" + version)}))
}

func checkNewField(r *policy.Review, path string, added release.Difference) {
	for _, node := range policy.Descend(r.Doc.Root, path) {
		if lacks(r, added) {
			r.Report(tooNew(r, node.Key.Location(), added))
		}
	}
}

// lacks reports whether a target is too old for something. A template may test for the version around it.
func lacks(r *policy.Review, added release.Difference) bool {
	return r.Targets&added.Older() != 0 && !r.Doc.Partial
}

func tooNew(r *policy.Review, at source.Location, added release.Difference) diag.Diagnostic {
	return diag.New(diag.NeedsVersion, at, "a 1.%d server does not start with this", r.Version).Because(added)
}

// checkName repeats the one test that kube-apiserver makes after the validation, in a package that holds all its authorizers.
func checkName(r *policy.Review, authorizer *source.Node) {
	mode, node := authorizer.Get("type").Str(), authorizer.Get("name")
	name, known := node.Known()
	if want := strings.ToLower(mode); known && hasFixedName(mode) && name != want {
		d := diag.New(diag.InvalidDocument, node.Head(), "the authorizer of the type %s must have the name `%s`", mode, want)
		r.Report(d.WithFix(diag.Fix{Title: "Change to " + want, Edits: node.SetText(want), Safe: true}))
	}
}

func hasFixedName(mode string) bool {
	return modes.IsValidAuthorizationMode(mode) && mode != modes.ModeWebhook
}
