package olm

import (
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// The phases of an install, as a report names them.
const (
	phasePlan       = "plan"
	phaseCSV        = "csv"
	phaseDeployment = "deployment"
	phasePod        = "pod"
)

// A stage is a part of an install in which a refusal fails it in a way of its own.
type stage int

const (
	planning stage = iota
	annotating
	certifying // the Service, Secret and RBAC of a Deployment that serves
	deploying
	starting
)

func (s stage) phase() string {
	return [...]string{phasePlan, phaseCSV, phaseDeployment, phaseDeployment, phasePod}[s]
}

const (
	componentFailed = "InstallComponentFailed"
	installTimeout  = "install timeout"
	timesOut        = `The CSV stays Installing, and after 5 minutes becomes Failed with "` + installTimeout + `".`
	stalled         = "stalled" // OLM has no word for it
	stalls          = "OLM tries without end to give the CSV its OperatorGroup's annotations, and installs nothing."
)

// Failure is the step at which an install stops, and what OLM then shows.
type Failure struct {
	Phase       string
	Kind, Name  string // of the step
	Origin      *source.Node
	Reason      string // OLM's word for it
	Consequence string
}

// errStopped ends an install once a failure is recorded.
var errStopped = errors.New("the install has failed")

func (in *installer) fail(failure Failure) error {
	in.failure = &failure
	return errStopped
}

func csvFails(reason string) string {
	return "The InstallPlan completes, but the CSV becomes Failed with reason " + reason + "."
}

// failCSV is for a fault that OLM finds before it sends anything for the CSV.
func (in *installer) failCSV(at *source.Node, reason, format string, args ...any) error {
	return in.fail(Failure{
		Phase: phaseCSV, Kind: CSVKind, Name: in.csv.Name, Origin: at, Reason: reason,
		Consequence: fmt.Sprintf(format, args...) + " " + csvFails(reason),
	})
}

func (in *installer) failAt(step *eval.Step, reason, consequence string) error {
	kind := kube.KindOf(step.Object).Kind
	if kind == "Secret" && step.Phase == phasePlan {
		kind = "BundleSecret" // the plan's name for it
	}
	return in.fail(Failure{Phase: step.Phase, Kind: kind, Name: step.Name(), Origin: step.Origin, Reason: reason, Consequence: consequence})
}

// failInvalid is for an object that OLM itself has made invalid. Only the full server would have said so.
func (in *installer) failInvalid(step *eval.Step, format string, args ...any) error {
	return in.failAt(step, componentFailed, fmt.Sprintf(format, args...)+" "+csvFails(componentFailed))
}

func (in *installer) refused(step *eval.Step, during stage) error {
	const planStops = "The plan stops here, and what it has created stays. "
	switch forbidden := step.Result.Reason == string(metav1.StatusReasonForbidden); {
	case during == planning && forbidden:
		return in.failAt(step, "Forbidden", planStops+"Since the reason is Forbidden, OLM retries the step forever.")
	case during == planning:
		return in.failAt(step, "Failed", planStops+"The InstallPlan is Failed after 1 minute of retries.")
	case during == annotating:
		return in.failAt(step, stalled, stalls)
	case during == deploying && forbidden:
		return in.failAt(step, componentFailed+"NoRetry", csvFails(componentFailed+"NoRetry"))
	case during == starting:
		return in.failAt(step, installTimeout, "The Deployment gets no Pod. "+timesOut)
	}
	return in.failAt(step, componentFailed, csvFails(componentFailed))
}
