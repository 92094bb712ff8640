// Work for a C++ compiler, in proportion to SCALE. It includes no header, whose fixed cost would
// be too much for the tools that trace every call.
#ifndef SCALE
#define SCALE 1
#endif

template <class Key> class Tree
{
    struct Node {
        Key key;
        Node *left = nullptr, *right = nullptr;
        ~Node()
        {
            delete left;
            delete right;
        }
    };
    Node *root = nullptr;

    template <class Visit> static void walk(const Node *node, Visit &visit)
    {
        for (; node; node = node->right) {
            walk(node->left, visit);
            visit(node->key);
        }
    }

  public:
    ~Tree()
    {
        delete root;
    }

    void insert(const Key &key)
    {
        Node **place = &root;
        while (*place)
            place = key < (*place)->key ? &(*place)->left : &(*place)->right;
        *place = new Node{ key };
    }

    template <class Visit> void each(Visit visit) const
    {
        walk(root, visit);
    }
};

template <int N> struct Residue {
    long value;
    bool operator<(Residue other) const
    {
        return value % (N + 2) < other.value % (N + 2);
    }
};

template <int N> long digest(long count)
{
    if constexpr (N == 0) {
        return count;
    } else {
        Tree<Residue<N>> tree;
        for (long i = 0; i < count; i++)
            tree.insert({ i * N });
        long sum = digest<N - 1>(count);
        tree.each([&](auto key) { sum = sum * 31 + key.value; });
        return sum;
    }
}

template long digest<SCALE>(long);
