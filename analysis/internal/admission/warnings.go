package admission

import (
	"context"
	"slices"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/registry/rest"
)

// The server's limits on Warning headers, in characters.
const (
	allWarningsLimit = 4096
	oneWarningLimit  = 256
)

// warnings records what the server's code warns of.
type warnings []string

func (w *warnings) AddWarning(_, text string) {
	if text != "" && !slices.Contains(*w, text) {
		*w = append(*w, text)
	}
}

func (w *warnings) add(texts []string) {
	for _, text := range texts {
		w.AddWarning("", text)
	}
}

// sent gives those that reach the client. One that cannot be a header is lost. From the one that
// takes them over the limit, all are cut short, and later ones are sent only while there is room.
func (w warnings) sent() []string {
	sent, total, cutting := []string{}, 0, false
	for _, text := range w {
		if _, err := net.NewWarningHeader(299, "", text); err != nil || cutting && total >= allWarningsLimit {
			continue
		}
		sent, total = append(sent, text), total+utf8.RuneCountInString(text)
		if cutting = cutting || total > allWarningsLimit; !cutting {
			continue
		}
		total = 0
		for i, text := range sent {
			characters := []rune(text)
			characters = characters[:min(len(characters), oneWarningLimit)]
			sent[i], total = string(characters), total+len(characters)
		}
	}
	return sent
}

// warningsOfKind gives a strategy's own warnings. They are written for valid objects: a partial one gets
// none if it has no name, or if they stumble over what is missing.
func warningsOfKind(ctx context.Context, strategy rest.RESTUpdateStrategy, object, old runtime.Object) []string {
	defer func() { _ = recover() }()
	switch {
	case metadataOf(object).GetName() == "":
		return nil
	case old == nil:
		return strategy.(rest.RESTCreateStrategy).WarningsOnCreate(ctx, object)
	}
	return strategy.WarningsOnUpdate(ctx, object, old)
}
