package apiserver

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/plugins"
)

const (
	policyWarning     = "Validation failed for ValidatingAdmissionPolicy "
	failureAnnotation = "validation.policy.admission.k8s.io/validation_failure"
	undeclaredField   = "field not declared in schema"
)

// comparison sets the evaluator's answer beside the server's.
type comparison struct {
	ours     *admission.Result
	theirs   *admission.Answer
	resource resource
	wording  bool // the server is of the built-in version
	full     bool // and has the default plugins

	generatesName bool
}

// isOwnValidation reports whether a refusal is that of a kind's validation, which words it unlike any policy.
func isOwnValidation(answer *admission.Answer) bool {
	subject, _, found := strings.Cut(answer.Message, " is invalid")
	return answer.Code == http.StatusUnprocessableEntity && found && !strings.Contains(subject, "denied request")
}

func (c comparison) differences() []string {
	if c.full {
		ours := *c.ours
		ours.Answer = *withOneTokenName(&ours.Answer)
		c.ours, c.theirs = &ours, withOneTokenName(c.theirs)
	}
	var found []string
	compare := func(what string, ours, theirs any) {
		if ours, theirs := spell(ours), c.inOurTerms(spell(theirs)); ours != theirs {
			found = append(found, fmt.Sprintf("%s: preadmit has %s, the server %s", what, ours, theirs))
		}
	}
	ours, theirs := c.ours, c.theirs
	if ours.Allowed != theirs.Allowed {
		return []string{fmt.Sprintf("preadmit %s, the server %s", verdict(&ours.Answer), verdict(theirs))}
	}
	if !ours.Allowed && !c.isOtherRefusal() {
		compare("code", ours.Code, theirs.Code)
		compare("reason", ours.Reason, theirs.Reason)
		if c.wording && !c.listsMoreFaults() {
			compare("message", withoutMapOrder(ours.Message), withoutMapOrder(theirs.Message))
		}
	}
	if c.wording {
		compare("warnings", c.warnings(ours.Warnings), c.warnings(theirs.Warnings))
		compare("audit annotations", c.annotations(ours.AuditAnnotations), c.annotations(theirs.AuditAnnotations))
	} else {
		compare("warnings from policies", len(policyWarnings(ours.Warnings)), len(policyWarnings(theirs.Warnings)))
	}
	for _, change := range c.objectChanges() {
		change = ours.Secrets.Change(change)
		found = append(found, fmt.Sprintf("%s: preadmit has %s, the server %s", change.Path,
			briefOrNothing(change.Old, change.Kind == objectdiff.Added), briefOrNothing(change.New, change.Kind == objectdiff.Removed)))
	}
	return found
}

// tokenName matches that of a Pod's token volume, which a server draws at random.
var tokenName = pattern.Lazy(plugins.TokenVolumePrefix + `[a-z0-9]{5}\b`)

func withOneTokenName(answer *admission.Answer) *admission.Answer {
	var renamed admission.Answer
	text := tokenName().ReplaceAllString(spell(answer), kube.GenerateName(plugins.TokenVolumePrefix))
	_ = kubejson.Unmarshal([]byte(text), &renamed) // it was just encoded
	return &renamed
}

// listsMoreFaults reports whether the server names the errors that mutations caused among those that the object had before,
// which count only on a full server.
func (c comparison) listsMoreFaults() bool {
	isUnnamed := func(cause admission.Cause) bool {
		return !strings.Contains(c.inOurTerms(c.theirs.Message), cause.Message)
	}
	return !c.full && len(c.ours.Invalidating) > 0 && !slices.ContainsFunc(c.ours.Invalidating, isUnnamed)
}

func verdict(answer *admission.Answer) string {
	if answer.Allowed {
		return "admits the request"
	}
	return fmt.Sprintf("refuses the request (%s)", answer.Message)
}

func spell(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // all of it was JSON before
	return strings.TrimSpace(text.String())
}

func briefOrNothing(value any, absent bool) string {
	if absent {
		return "nothing"
	}
	return objectdiff.Brief(value)
}

// isOtherRefusal reports whether the server gave a refusal that the evaluator found too, but did not put first.
// The server visits policies and parameters in no fixed order.
func (c comparison) isOtherRefusal() bool {
	if !c.wording {
		return len(c.ours.Refusals) > 1
	}
	return c.ours.Message != c.theirs.Message && slices.Contains(c.ours.Refusals, c.inOurTerms(c.theirs.Message))
}

// withoutMapOrder removes from a message what depends on the order in which the server visits a map. It sorts the faults
// that a CRD's validation lists, and those of a merge. A merge stops at the first undeclared field, so that list is left out.
func withoutMapOrder(message string) string {
	if subject, list, found := strings.Cut(message, " to typed object: "); found {
		if strings.Contains(list, undeclaredField) {
			return subject + " to typed object: " + undeclaredField
		}
		faults := strings.Split(list, "\n")
		slices.Sort(faults[1:])
		return subject + " to typed object: " + strings.Join(faults, "\n")
	}
	subject, list, found := strings.Cut(message, " is invalid: [")
	if !found {
		return message
	}
	faults := strings.Split(strings.TrimSuffix(list, "]"), ", ")
	slices.Sort(faults)
	return subject + " is invalid: [" + strings.Join(faults, ", ") + "]"
}

// warnings leaves out those of a built-in kind's own checks, which a partial object is spared. A full server takes none such.
func (c comparison) warnings(all []string) []string {
	kept := []string{}
	for _, warning := range all {
		if c.full || strings.HasPrefix(warning, policyWarning) || strings.HasPrefix(warning, "unknown field ") ||
			slices.Contains(c.ours.Warnings, warning) {
			kept = append(kept, warning)
		}
	}
	slices.Sort(kept)
	return kept
}

func policyWarnings(all []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(warning string) bool { return !strings.HasPrefix(warning, policyWarning) })
}

// annotations leaves out the server's own, and sorts the values that collect what several policies or parameters say.
func (c comparison) annotations(all map[string]string) map[string]any {
	sorted := map[string]any{}
	for key, value := range all {
		isServersOwn := strings.Contains("."+key, ".k8s.io/") || strings.Contains(key, ".kubernetes.io/")
		tellsOfFault := key == failureAnnotation || key == plugins.ViolationsAnnotation
		if _, weHaveIt := c.ours.AuditAnnotations[key]; isServersOwn && !weHaveIt && !tellsOfFault {
			continue
		}
		parts := strings.Split(value, ", ")
		var failures []json.RawMessage
		if key == failureAnnotation && json.Unmarshal([]byte(value), &failures) == nil {
			parts = parts[:0]
			for _, failure := range failures {
				parts = append(parts, string(failure))
			}
		}
		slices.Sort(parts)
		sorted[key] = c.ours.Secrets.Text(strings.Join(parts, ", "))
	}
	return sorted
}

// inOurTerms replaces the UID and the name that the server drew by those that the evaluator fixes.
func (c comparison) inOurTerms(theirs string) string {
	for _, field := range []string{"uid", "name"} {
		drawn, fixed := text(c.theirs.Object, "metadata", field), text(c.ours.Object, "metadata", field)
		if drawn != "" && fixed != "" && (field == "uid" || c.generatesName) {
			theirs = strings.ReplaceAll(theirs, drawn, fixed)
		}
	}
	// After a refusal there is no object to read a generated name from, but the message starts with it.
	quoted := regexp.MustCompile(`^\S+ "([^"]+)" is `)
	drawn, fixed := quoted.FindStringSubmatch(c.theirs.Message), quoted.FindStringSubmatch(c.ours.Message)
	if c.generatesName && drawn != nil && fixed != nil && len(drawn[1]) == len(fixed[1]) {
		theirs = strings.ReplaceAll(theirs, drawn[1], fixed[1])
	}
	return theirs
}

func (c comparison) objectChanges() []objectdiff.Change {
	// A deletion or an eviction is answered with a Status.
	if c.ours.Object == nil || c.theirs.Object == nil || kube.KindOf(c.theirs.Object).Kind == "Status" {
		return nil
	}
	ignored := []fieldpath.Pointer{{"metadata", "uid"}, {"metadata", "resourceVersion"}, {"metadata", "managedFields"}}
	if !c.resource.stored || kube.KindOf(c.theirs.Object).Kind == "TokenRequest" {
		ignored = append(ignored, fieldpath.Pointer{"status"}) // the answer to a review, or the token
	}
	changes := objectdiff.Diff(objectdiff.Without(c.ours.Object, ignored...), objectdiff.Without(c.theirs.Object, ignored...))
	return slices.DeleteFunc(changes, func(change objectdiff.Change) bool {
		return isTime(change.Old) && isTime(change.New) && change.Path[0] != "spec" ||
			change.Kind == objectdiff.Modified && spell(change.Old) == c.inOurTerms(spell(change.New)) ||
			change.Kind == objectdiff.Modified && c.isAllocated(change.Path)
	})
}

func isTime(value any) bool {
	text, _ := value.(string)
	_, err := time.Parse(time.RFC3339, text)
	return err == nil
}

// isAllocated reports whether a field is one that the server fills from its pools of addresses and ports.
func (c comparison) isAllocated(path fieldpath.Path) bool {
	return c.resource.kind.Group == "" && c.resource.name == "services" && slices.ContainsFunc(path, func(step any) bool {
		return slices.Contains([]any{"clusterIP", "clusterIPs", "nodePort", "healthCheckNodePort"}, step)
	})
}
