package admission

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/secret"
)

// startSecrets learns the values of the Secrets that the request carries.
func (x *exchange) startSecrets() {
	x.secrets = secret.MaskFor(x.request.Object, x.request.OldObject)
}

// secretScope tells which of the names that the current visit's expressions read are Secrets.
func (x *exchange) secretScope() secret.Scope {
	v := x.current
	if v.secrets != nil {
		return v.secrets
	}
	v.secrets = secret.Scope{}
	if x.secrets.Root == secret.Object {
		v.secrets["object"], v.secrets["oldObject"] = secret.Object, secret.Object
	}
	switch param := v.param.(type) {
	case *corev1.Secret:
		v.secrets["params"] = secret.Object
		for key, value := range param.Data {
			x.secrets.Learn(secret.Data, map[string]any{key: base64.StdEncoding.EncodeToString(value)})
		}
	case *unstructured.Unstructured:
		if secret.Of(param.Object) == secret.Object {
			v.secrets["params"] = secret.Object
			x.secrets.Learn(secret.Object, param.Object)
		}
	}
	return v.secrets
}

// followSecrets finds the pieces of an expression that are made of secret values, and notes where those go on to.
func (x *exchange) followSecrets(e *Evaluation) {
	scope := x.secretScope()
	if shape, isSecret := scope["object"]; isSecret && e.Host.Presets != nil {
		scope["variables."+policy.AnyObject] = shape
	}
	e.Secrets = scope.Follow(e.Root)
	if e.Err != nil && len(scope) > 0 { // it may quote any operand
		x.secretMessages = append(x.secretMessages, e.Err.Error())
	}
	if e.Secrets[e.Root] == secret.Public {
		return
	}
	if e.Is(policy.Variable) {
		scope["variables."+e.Name] = e.Secrets[e.Root]
	} else if text, ok := e.Value.(types.String); ok && e.Is(policy.AuditAnnotation) {
		x.secrets.Add(string(text))
	} else if message := strings.TrimSpace(string(text)); message != "" && e.Is(policy.Message) {
		x.secretMessages = append(x.secretMessages, message)
	}
}

// followMutation takes for secret all that a mutation which handles secret values has written, but for its own literals.
func (x *exchange) followMutation(e Evaluation, mutation Mutation) {
	if e.Secrets[e.Root] == secret.Public {
		return
	}
	literals := map[any]bool{true: true, false: true, nil: true}
	for n := range e.Root.All() {
		if text, ok := n.StringValue(); ok {
			literals[text] = true
		}
	}
	written := strings.ReplaceAll(e.Node.Doc.Root.Location().Text(), "~1", "/")
	for _, change := range objectdiff.Diff(mutation.Before, mutation.After) {
		for _, leaf := range change.Leaves() {
			if leaf.Kind == objectdiff.Added {
				x.followKeys(leaf.Path, len(change.Path)-1, written)
			}
			switch leaf.New.(type) {
			case map[string]any, []any:
			default:
				if !literals[leaf.New] {
					x.secrets.Add(leaf.New)
				}
			}
		}
	}
}

// followKeys looks among the steps of a path from the first new one on for keys that the policy's text does not spell.
// Outside the maps whose keys are free such a key is most often a default, and counts only if it holds a known value.
func (x *exchange) followKeys(path fieldpath.Path, firstNew int, written string) {
	for i := max(firstNew, 1); i < len(path); i++ {
		key, isKey := path[i].(string)
		isFree := slices.Contains([]any{"labels", "annotations", "data"}, path[i-1])
		if isKey && !strings.Contains(written, key) && (isFree || x.secrets.Text(key) != key) {
			x.secrets.AddKey(key)
		}
	}
}
