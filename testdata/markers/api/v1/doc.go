// +groupName=pottery.example.com
package v1
