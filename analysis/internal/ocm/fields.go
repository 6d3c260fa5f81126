package ocm

import (
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// The types below have the fields that completion offers. One of type any is not looked into.

type workSpec struct {
	Workload struct {
		Manifests []any `json:"manifests"`
	} `json:"workload"`
	ManifestConfigs []struct {
		ResourceIdentifier struct {
			Group     string `json:"group"`
			Resource  string `json:"resource"`
			Namespace string `json:"namespace"`
			Name      string `json:"name"`
		} `json:"resourceIdentifier"`
		ConditionRules []struct {
			Condition         string   `json:"condition"`
			Type              string   `json:"type"`
			CELExpressions    []string `json:"celExpressions"`
			Message           string   `json:"message"`
			MessageExpression string   `json:"messageExpression"`
		} `json:"conditionRules"`
		FeedbackRules  []any `json:"feedbackRules"`
		UpdateStrategy any   `json:"updateStrategy"`
	} `json:"manifestConfigs"`
	DeleteOption any `json:"deleteOption"`
	Executor     any `json:"executor"`
}

type replicaSetSpec struct {
	Template      workSpec `json:"manifestWorkTemplate"`
	PlacementRefs []any    `json:"placementRefs"`
}

type addOnSpec struct {
	AddonName    string   `json:"addonName"`
	AgentSpec    workSpec `json:"agentSpec"`
	Registration []any    `json:"registration"`
}

func (k workKind) choices() []policy.Choice {
	rules := "manifestConfigs.*.conditionRules.*."
	for i := len(k.spec) - 1; i >= 0; i-- {
		rules = k.spec[i].(string) + "." + rules
	}
	return []policy.Choice{
		{Path: rules + "type", Values: []string{CEL, WellKnown}},
		{Path: rules + "condition", Values: []string{Complete, Available, Progressing}},
	}
}
