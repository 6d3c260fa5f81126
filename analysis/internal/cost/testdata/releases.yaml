# Rules whose estimate differs between releases, on one schema. `make test-releases` holds each figure to the real servers,
# and also makes up rules of its own on this schema.
schema:
  type: object
  x-kubernetes-embedded-resource: true
  properties:
    text: {type: string, maxLength: 30}
    word: {type: string, maxLength: 7}
    port: {x-kubernetes-int-or-string: true, maxLength: 5}
    count: {type: integer}
    texts: {type: array, maxItems: 6, items: {type: string, maxLength: 50}}
    labels: {type: object, maxProperties: 4, additionalProperties: {type: string, maxLength: 70}}
    outer:
      type: object
      properties:
        text: {type: string, maxLength: 90}
        groups:
          type: array
          maxItems: 3
          items:
            type: object
            properties:
              members:
                type: array
                maxItems: 5
                items:
                  type: object
                  properties:
                    text: {type: string, maxLength: 110}
                    word: {type: string, maxLength: 3}
# The cost of one run, from each minor version on. 0 stands for over 1,000,000,000.
rules:
  "self.text.matches('^[a-z]+$')": {30: 28}
  "matches(self.text, '^[a-z]+$')": {30: 3, 37: 28}
  "self.port.matches('^[a-z]+$')": {30: 629148, 34: 8}
  "self.metadata.name.contains(self.word)": {30: 943724, 37: 311}
  "self.metadata.generateName.startsWith(self.metadata.generateName)": {30: 314579, 37: 107}
  "quantity(self.text) == quantity(self.word)": {30: 0, 32: 20}
  "url(self.text) != url(self.word)": {30: 0, 32: 22}
  "self.?count == self.?count": {30: 0, 33: 5}
  "self.?text == self.?word": {30: 0}
  "dyn(self.text).contains(self.word)": {30: 0, 33: 41}
  "dyn(self.texts).all(x, x != 'a')": {30: 0, 33: 28}
  "self.?text.optMap(x, x.contains(self.word)).orValue(true)": {30: 21, 33: 0}
  "self.?outer.optMap(o, o.text.contains(self.word)).orValue(true)": {30: 58, 33: 22}
  "[self.text, self.word][0].contains(self.word)": {30: 17, 33: 53}
  "self.texts.filter(x, x != '')[0].contains(self.word)": {30: 100, 33: 160}
  "self.texts.map(x, x + 'a').join(',').contains(self.word)": {30: 0}
  "['abcdefghijkl'].all(x, x.contains(self.text))": {30: 17}
  "self.text.split(',').all(x, x != '') == self.text.split('/').all(x, x != '')": {30: 1026, 33: 1015}
  "self.outer.groups.all(g, g.members.all(m, m.text.contains(m.word)))": {30: 29167, 33: 1447}
