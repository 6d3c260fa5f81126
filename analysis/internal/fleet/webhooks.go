package fleet

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
)

// webhooksOf returns the items of a webhook configuration, or of a patch to one.
func webhooksOf(id identity, object map[string]any) []any {
	if !(kinds.Kind{Group: id.kind.Group, Kind: id.kind.Kind}).IsWebhooks() {
		return nil
	}
	webhooks, _ := object["webhooks"].([]any)
	return webhooks
}

func caOf(webhook any) any { return fieldAt(webhook, "clientConfig", "caBundle") }

func hasCA(webhook any) bool { return caOf(webhook) != nil }

func dropCA(webhook any) {
	config, _ := fieldAt(webhook, "clientConfig").(map[string]any)
	delete(config, "caBundle")
}

// clearInjectedCAs drops each live caBundle for which the desired one is the placeholder, a lone newline.
func clearInjectedCAs(id identity, desired, live map[string]any) {
	wanted, actual := webhooksOf(id, desired), webhooksOf(id, live)
	for i := range min(len(wanted), len(actual)) {
		if caOf(wanted[i]) == "Cg==" {
			dropCA(actual[i])
		}
	}
}

// withoutUnsetCAs takes out of a patch, which it may change, each caBundle that the desired object does not set.
// Where the webhooks differ in nothing else, Fleet drops the whole patch.
func withoutUnsetCAs(desired manifest, live, patch map[string]any) map[string]any {
	id := desired.identity
	wanted, patched := webhooksOf(id, desired.value), webhooksOf(id, patch)
	if len(patched) > 0 && !slices.ContainsFunc(patched, hasCA) && slices.EqualFunc(wanted, webhooksOf(id, live), func(want, got any) bool {
		webhook, _ := got.(map[string]any)
		return objectdiff.Equal(want, objectdiff.Without(webhook, fieldpath.Pointer{"clientConfig", "caBundle"}))
	}) {
		return nil
	}
	for i := range min(len(wanted), len(patched)) {
		if !hasCA(wanted[i]) {
			dropCA(patched[i])
		}
	}
	return patch
}
