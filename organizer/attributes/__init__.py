"""The method, from an attribute's words to each photo's value. It works on arrays, and knows nothing of the catalog.

prompts -> conditioning -> hypernetwork -> transform -> classifier -> clustering (albums), likeness (queries)
"""
