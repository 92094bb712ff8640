import js from '@eslint/js';

const linkable = 'cmake/web.cmake links only named imports and exported declarations.';
const markup = 'Names from a profile must stay text: use el() or fill().';

export default [
    js.configs.recommended,
    {
        files: ['**/*.js'],
        rules: {
            'no-undef': 'off', // tsc knows the browser's globals.
            eqeqeq: 'error',
            'no-eval': 'error',
            'no-var': 'error',
            'prefer-const': ['error', { destructuring: 'all' }],
            'max-len': ['error', 120],
            'no-restricted-properties': ['error',
                ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map(property => ({ property, message: markup }))],
            'no-restricted-syntax': ['error',
                { selector: 'ImportDefaultSpecifier, ImportNamespaceSpecifier, ImportExpression', message: linkable },
                { selector: 'ExportDefaultDeclaration, ExportAllDeclaration, ExportSpecifier', message: linkable }],
        },
    },
];
