apiVersion: preadmit/v1
kind: AdmissionTest
cases:
  - name: a minimal backup gets its defaults
    object: &nightly
      apiVersion: example.com/v1
      kind: Backup
      metadata: {name: nightly}
      spec: {volume: orders, destination: "s3://backups/orders"}
    expect:
      outcome: allow
      contains: {spec: {keep: {min: 1, max: 7}}}

  - name: min cannot be over the default max
    object: {from: *nightly, patch: {spec: {keep: {min: 10}}}}
    expect: {outcome: deny, message: [spec.keep.min, "more than max, which is 7"]}

  - name: only object stores are destinations
    object: &ftp {from: *nightly, patch: {spec: {destination: "ftp://backups/orders"}}}
    expect: {outcome: deny, message: must be an s3:// or gs:// address}

  - name: a backup from before that rule can still be edited
    oldObject: *ftp
    object: {from: *ftp, patch: {spec: {keep: {max: 14}}}}
    expect: allow

  - name: the volume is immutable
    oldObject: *nightly
    object: {from: *nightly, patch: {spec: {volume: invoices}}}
    expect: {outcome: deny, message: cannot move to another volume}

  - name: an unknown field is pruned
    object: {from: *nightly, patch: {spec: {compress: true}}}
    expect:
      warnings: ['unknown field "spec.compress"']
      absent: [/spec/compress]

  - name: the count of completed backups goes up
    subresource: status
    oldObject: &three {from: *nightly, patch: {status: {completed: 3}}}
    object: {from: *nightly, patch: {status: {completed: 4}}}
    expect: {outcome: allow, contains: {status: {completed: 4}}}

  - name: it never goes down
    subresource: status
    oldObject: *three
    object: {from: *nightly, patch: {status: {completed: 2}}}
    expect: {outcome: deny, message: the count cannot go down}

  - name: it cannot be reset by removing it
    subresource: status
    oldObject: *three
    object: {from: *nightly, patch: {status: {}}}
    expect: {outcome: deny, message: the count cannot be removed}

  - name: nor by removing the whole status
    subresource: status
    oldObject: *three
    object: *nightly
    expect: {outcome: deny, message: the status cannot be removed}
