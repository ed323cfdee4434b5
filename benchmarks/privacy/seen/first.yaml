- about: a complaint, with a bank that is named like a person
  text: "Hi, my name is ⟦name:Gwendolyn Abernathy⟧. My ⟦keep:Morgan Stanley⟧ card was charged twice, cvv ⟦secret:741⟧."
- about: a contact with a position
  path: /v1/contacts/88
  json: {"name": "⟦name:Ana Reyes⟧", "email": "⟦email:ana.reyes@mail.test⟧", "lat": "#⟦coordinates:48.85841⟧", "lng": "#⟦coordinates:2.29448⟧", "plan": "Team"}
