package kinds

// An Outline names the fields of a kind's spec, by which a fragment is told from a whole object.
type Outline struct {
	// Required has the alternatives for each part that a whole object needs.
	Required [][]string
	Optional []string
}

var (
	policyOptions  = []string{"failurePolicy", "matchConditions", "paramKind", "variables"}
	bindingOptions = []string{"matchResources", "paramRef"}
	kyvernoOptions = []string{"autogen", "evaluation", "failurePolicy", "matchConditions", "variables", "webhookConfiguration"}
	outlines       = map[Kind]*Outline{
		ValidatingPolicy:  {[][]string{{"matchConstraints"}, {"validations", "auditAnnotations"}}, policyOptions},
		MutatingPolicy:    {[][]string{{"matchConstraints"}, {"mutations"}, {"reinvocationPolicy"}}, policyOptions},
		ValidatingBinding: {[][]string{{"policyName"}, {"validationActions"}}, bindingOptions},
		MutatingBinding:   {[][]string{{"policyName"}}, bindingOptions},
		KyvernoValidating: {
			[][]string{{"matchConstraints"}, {"validations", "auditAnnotations"}}, append([]string{"validationActions"}, kyvernoOptions...),
		},
		KyvernoMutating:   {[][]string{{"matchConstraints"}, {"mutations"}}, append([]string{"reinvocationPolicy"}, kyvernoOptions...)},
		KyvernoGenerating: {[][]string{{"matchConstraints"}, {"generate"}}, kyvernoOptions},
		KyvernoDeleting:   {[][]string{{"matchConstraints"}, {"schedule"}}, []string{"conditions", "variables"}},
		KyvernoImages: {
			[][]string{{"matchConstraints"}, {"attestors"}, {"validations"}}, append([]string{"validationActions"}, kyvernoOptions...),
		},
		KyvernoException: {[][]string{{"policyRefs"}}, []string{"matchConditions"}},
		CRD: {
			[][]string{{"group"}, {"names"}, {"scope"}, {"versions", "version"}},
			[]string{"conversion", "preserveUnknownFields", "validation", "subresources", "additionalPrinterColumns"},
		},
		XRD: {
			[][]string{{"group"}, {"names"}, {"versions"}},
			[]string{
				"scope", "claimNames", "connectionSecretKeys", "conversion", "metadata", "enforcedCompositionRef", "defaultCompositionRef",
				"defaultCompositionRevisionSelector", "defaultCompositionUpdatePolicy", "defaultCompositeDeletePolicy",
			},
		},
	}
)

// Outline is nil unless the kind is a policy, a binding, a CRD or an XRD.
func (k Kind) Outline() *Outline { return outlines[k.Clusterwide()] }
