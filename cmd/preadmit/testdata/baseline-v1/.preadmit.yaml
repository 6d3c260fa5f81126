rules: {unbound-policy: "off"}
