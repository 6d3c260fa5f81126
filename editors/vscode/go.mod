// This keeps the Go files that some npm packages carry out of the main module.
module github.com/preadmit/preadmit/editors/vscode
