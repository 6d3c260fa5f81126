package kube

// QualifiedName is "namespace/name", or the name alone for an object in no namespace.
func QualifiedName(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}
