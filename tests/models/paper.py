"""DM-GNN from its equations: one question at a time, on torch's own GRU and attention."""

import torch
from torch.nn.functional import multi_head_attention_forward, pad

from dmgnn.kernels.reference import GatheredGru
from tests.scenes import WORDS, defined_messages


def word_vector(network, word):
    return network.words.table[1 + WORDS.index(word)] if word in WORDS else network.words.unknown


def label_vectors(network, labels):
    rows = [torch.zeros(0, network.words.width)]
    for label in labels:
        known = [word for word in label.split() if word in WORDS] or [None]
        rows.append(torch.stack([word_vector(network, word) for word in known]).mean(0, True))
    rows = torch.cat(rows)
    if rows.shape[1] > network.hidden:
        return rows @ network.narrow.weight.T
    return pad(rows, (0, network.hidden - rows.shape[1]))


def linear_messages(messages, h, edges, triples):
    weights = torch.cat([messages.from_edge.weight, messages.from_sender.weight], 1).chunk(2)
    sums = torch.zeros(len(h), 2, h.shape[1])
    for side, weight in enumerate(weights):
        for receiver, edge, sender in triples[side].T:
            sums[receiver, side] += weight @ torch.cat([edges[edge], h[sender]])
    return sums.flatten(1)


def encode(settings, encoder, nodes, edges, triples):
    h, gate = nodes, getattr(torch, settings.gates)
    for _ in range(settings.steps):
        update = encoder.update
        u_z, u_r = update.gates.weight.chunk(2)
        if settings.messages == "linear":
            k = linear_messages(encoder.messages, h, edges, triples)
        else:
            k = GatheredGru(encoder.messages)(h, edges, triples)
        c = update.context(torch.cat([h, k], 1))
        z, r = gate(c @ u_z.T), gate(c @ u_r.T)
        candidate = torch.tanh(update.from_messages(k) + update.from_state(r * h))
        h = ((1 - z) * h + z * candidate).clamp(-10, 10)  # only ReLU gates reach that
    return encoder.readout(torch.cat([h, nodes], 1))


def logits(network, scene, question):
    return logits_and_attention(network, scene, question)[0]


def logits_and_attention(network, scene, question):
    """Attention is over the null row, the relations, then each object and its attributes."""
    entries = list(scene["objects"].values())
    names = label_vectors(network, [entry["name"] for entry in entries])
    predicates = label_vectors(network, [r["name"] for e in entries for r in e["relations"]])
    settings, attention = network.settings, network.attention
    rows = [attention.null_row]
    if settings.graphs in ("both", "relation"):
        messages = defined_messages([scene], "relation_graph")
        relations = encode(settings, network.relation_encoder, predicates, names, messages)
        rows.append(torch.cat([relations, predicates * settings.explicit_relations], 1))
    if settings.graphs in ("both", "object"):
        messages = defined_messages([scene], "object_graph")
        objects = encode(settings, network.object_encoder, names, predicates, messages)
        for g, entry in zip(objects, entries, strict=True):
            attributes = entry["attributes"] if settings.explicit_attributes else []
            labels = label_vectors(network, [entry["name"], *attributes])
            rows.append(torch.cat([g.expand(len(labels), -1), labels], 1))
    rows = torch.cat(rows)

    words = torch.stack([word_vector(network, word) for word in question.split()])
    q = network.question.lstm(words)[1][0]
    keys, values = attention.keys_values.weight.chunk(2)
    r, weights = multi_head_attention_forward(
        q,
        rows,
        rows,
        embed_dim_to_check=q.shape[1],
        num_heads=attention.heads,
        in_proj_weight=None,
        in_proj_bias=torch.cat([attention.query.bias, attention.keys_values.bias]),
        bias_k=None,
        bias_v=None,
        add_zero_attn=False,
        dropout_p=0.0,
        out_proj_weight=attention.out.weight,
        out_proj_bias=attention.out.bias,
        use_separate_proj_weight=True,
        q_proj_weight=attention.query.weight,
        k_proj_weight=keys,
        v_proj_weight=values,
    )
    features = torch.cat([q, r], 1) if settings.question_in_classifier else r
    return network.classifier(features)[0], weights[0]
